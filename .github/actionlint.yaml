# A hosted runner that actionlint does not know yet.
self-hosted-runner:
  labels: [xcode-27]
