//! The settings that point each CLI at the scripted model, and keep it from calling anyone else.

use std::fs;
use std::path::Path;

use serde_json::json;

pub fn configure(home: &Path, url: &str) {
    let codex = format!(
        r#"model_provider = "scripted"
check_for_update_on_startup = false
model_providers.scripted = {{ name = "scripted", base_url = "{url}/codex", env_key = "SCRIPTED_KEY", wire_api = "responses" }}
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features = {{ plugins = false, apps = false }}
sandbox_workspace_write.exclude_slash_tmp = true
"#
    );
    let gemini = json!({
        "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
        "model": {"name": "gemini-2.5-pro"},
        "privacy": {"usageStatisticsEnabled": false},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
    });
    let opencode = json!({
        "$schema": "https://opencode.ai/config.json",
        "model": "anthropic/claude-sonnet-4-5",
        "share": "disabled",
        "enabled_providers": ["anthropic"],
        "provider": {"anthropic": {"options": {"baseURL": format!("{url}/opencode"), "apiKey": "dummy"}}},
    });
    for (name, text) in [
        (".codex/config.toml", codex),
        (".gemini/settings.json", gemini.to_string()),
        (".config/opencode/opencode.json", opencode.to_string()),
    ] {
        fs::create_dir_all(home.join(name).parent().unwrap()).unwrap();
        fs::write(home.join(name), text).unwrap();
    }
}

pub fn environment(url: &str) -> impl Iterator<Item = (&'static str, String)> {
    let urls =
        [("ANTHROPIC_BASE_URL", "claude"), ("GOOGLE_GEMINI_BASE_URL", "gemini"), ("npm_config_registry", "")];
    // As a subscriber, Claude Code says when a quota resets.
    let keys = ["CLAUDE_CODE_OAUTH_TOKEN", "SCRIPTED_KEY", "GEMINI_API_KEY"];
    let switches = [
        "DISABLE_AUTOUPDATER",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
        "OPENCODE_DISABLE_AUTOUPDATE",
        "OPENCODE_DISABLE_MODELS_FETCH",
        "OPENCODE_DISABLE_LSP_DOWNLOAD",
        "OPENCODE_DISABLE_DEFAULT_PLUGINS",
    ];
    (urls.map(|(name, path)| (name, format!("{url}/{path}"))).into_iter())
        .chain(keys.map(|name| (name, "dummy".into())))
        .chain(switches.map(|name| (name, "1".into())))
        .chain([("SHELL", "/bin/bash".into())])
}
