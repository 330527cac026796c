import type { ErrorRequestHandler, RequestHandler } from 'express'

export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
  ) {
    super(message)
  }
}

export function invalid(message: string): ApiError {
  return new ApiError(400, 'invalid_request', message)
}

export function found<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new ApiError(404, 'not_found', `no such ${what}`)
  return value
}

export const unknownRoute: RequestHandler = () => found(undefined, 'route')

export const sendError: ErrorRequestHandler = (error, _request, response, next) => {
  // Express marks a body or a path that it cannot parse with a status.
  const known = error instanceof ApiError ? error : error.status < 500 && invalid(error.message)
  if (!known) return next(error)
  response.status(known.status).json({ error: { code: known.code, message: known.message } })
}
