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
    let provider =
        json!({"id": "claude-sonnet-4-5", "envKey": "SCRIPTED_KEY", "baseUrl": format!("{url}/qwen")});
    let qwen = json!({
        "general": {"enableAutoUpdate": false},
        "model": {"name": "claude-sonnet-4-5"},
        "modelProviders": {"anthropic": [provider]},
        "memory": {"enableManagedAutoMemory": false},
        "privacy": {"usageStatisticsEnabled": false},
        "security": {"auth": {"selectedType": "anthropic"}},
    });
    for (name, text) in [
        (".qwen/settings.json", qwen.to_string()),
        (".codex/config.toml", codex),
        (".gemini/settings.json", gemini.to_string()),
        (".config/opencode/opencode.json", opencode.to_string()),
    ] {
        fs::create_dir_all(home.join(name).parent().unwrap()).unwrap();
        fs::write(home.join(name), text).unwrap();
    }
}

pub fn environment(url: &str) -> impl Iterator<Item = (&'static str, String)> {
    let urls = [
        ("ANTHROPIC_BASE_URL", "claude"),
        ("GOOGLE_GEMINI_BASE_URL", "gemini"),
        ("COPILOT_PROVIDER_BASE_URL", "copilot"),
        ("npm_config_registry", ""),
    ];
    // As a subscriber, Claude Code says when a quota resets.
    let keys = ["CLAUDE_CODE_OAUTH_TOKEN", "SCRIPTED_KEY", "GEMINI_API_KEY", "COPILOT_PROVIDER_API_KEY"];
    let switches = [
        "DISABLE_AUTOUPDATER",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
        "OPENCODE_DISABLE_AUTOUPDATE",
        "OPENCODE_DISABLE_MODELS_FETCH",
        "OPENCODE_DISABLE_LSP_DOWNLOAD",
        "OPENCODE_DISABLE_DEFAULT_PLUGINS",
    ];
    let settings = [
        ("SHELL", "/bin/bash"),
        ("COPILOT_PROVIDER_TYPE", "anthropic"),
        ("COPILOT_MODEL", "claude-sonnet-4-5"),
        ("COPILOT_OFFLINE", "true"),
        // Copilot would unpack itself into each new home.
        ("COPILOT_CACHE_HOME", concat!(env!("CARGO_MANIFEST_DIR"), "/target/tmp/copilot")),
    ];
    (urls.map(|(name, path)| (name, format!("{url}/{path}"))).into_iter())
        .chain(keys.map(|name| (name, "dummy".into())))
        .chain(switches.map(|name| (name, "1".into())))
        .chain(settings.map(|(name, value)| (name, value.into())))
}
