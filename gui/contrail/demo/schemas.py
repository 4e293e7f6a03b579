"""The tables that the demo fills, with a subset of the real columns."""

APP = """
PRAGMA user_version = 194;
CREATE TABLE accounts (id TEXT PRIMARY KEY NOT NULL, login TEXT NOT NULL, name TEXT, is_default INTEGER DEFAULT 1,
    host TEXT, token_updated_at TEXT, created_at TEXT, updated_at TEXT, access_token TEXT, kind TEXT DEFAULT 'github');
CREATE TABLE settings (id INTEGER PRIMARY KEY, last_active_workspace_id TEXT, storage_location TEXT,
    instructions TEXT DEFAULT '', github_access_token TEXT);
CREATE TABLE model_providers (id TEXT PRIMARY KEY NOT NULL, name TEXT, created_at TEXT, updated_at TEXT, type TEXT,
    settings_json TEXT DEFAULT '{}', account_id TEXT);
CREATE TABLE projects (id TEXT PRIMARY KEY NOT NULL, name TEXT, container_kind TEXT DEFAULT 'repository',
    main_repo_path TEXT, default_branch TEXT DEFAULT 'main', github_owner TEXT, github_repo TEXT, created_at TEXT,
    auto_approve INTEGER DEFAULT 1);
CREATE TABLE worktrees (id TEXT PRIMARY KEY NOT NULL, project_id TEXT, path TEXT, branch TEXT,
    base_branch TEXT DEFAULT 'main', created_at TEXT);
CREATE TABLE workspaces (id TEXT PRIMARY KEY NOT NULL, project_id TEXT, worktree_id TEXT,
    workspace_type TEXT DEFAULT 'worktree', branch TEXT, name TEXT, created_at TEXT, updated_at TEXT,
    created_pr_repo_full_name TEXT, created_pr_number INTEGER, archived_at TEXT, session_id TEXT);
CREATE TABLE workspace_session_aliases (session_id TEXT PRIMARY KEY NOT NULL, workspace_id TEXT, created_at TEXT);
CREATE TABLE workspace_checkout_bindings (workspace_id TEXT, repo_path TEXT, repo_full_name TEXT,
    checkout_kind TEXT DEFAULT 'worktree', checkout_path TEXT, worktree_id TEXT);
CREATE TABLE sessions (id TEXT PRIMARY KEY NOT NULL, title TEXT, session_type TEXT, mode TEXT, model TEXT,
    reasoning_effort TEXT, is_running INTEGER DEFAULT 0, created_at TEXT, updated_at TEXT,
    remote_control_enabled INTEGER DEFAULT 0, auto_approve INTEGER DEFAULT 1, forked_from_session_id TEXT,
    total_input_tokens INTEGER DEFAULT 0, total_output_tokens INTEGER DEFAULT 0, title_source TEXT DEFAULT 'auto',
    archived_at TEXT, permission_mode TEXT DEFAULT 'on');
CREATE TABLE activity_items (id TEXT PRIMARY KEY NOT NULL, workspace_id TEXT, session_id TEXT, activity_type TEXT,
    preview TEXT, is_read INTEGER DEFAULT 1, created_at TEXT, updated_at TEXT, metadata_json TEXT DEFAULT '{}');
CREATE TABLE session_checkpoints (session_id TEXT NOT NULL, event_id TEXT NOT NULL, commit_sha TEXT, created_at TEXT,
    PRIMARY KEY (session_id, event_id));
CREATE TABLE my_copilot_scheduled_tasks (id TEXT PRIMARY KEY NOT NULL, revision INTEGER DEFAULT 1, title TEXT,
    prompt TEXT, enabled INTEGER DEFAULT 1, execution_mode TEXT DEFAULT 'background',
    background_agent_type TEXT DEFAULT 'general-purpose', created_at TEXT, updated_at TEXT, archived_at TEXT);
CREATE TABLE my_copilot_scheduled_task_triggers (id TEXT PRIMARY KEY NOT NULL, task_id TEXT, kind TEXT,
    enabled INTEGER DEFAULT 1, config_json TEXT, next_run_at TEXT, last_fired_at TEXT, created_at TEXT,
    updated_at TEXT, archived_at TEXT);
CREATE TABLE my_copilot_scheduled_task_invocations (id TEXT PRIMARY KEY NOT NULL, task_id TEXT, trigger_id TEXT,
    source TEXT, scheduled_for TEXT, task_title TEXT, prompt_snapshot TEXT, execution_mode TEXT DEFAULT 'background',
    parent_session_id TEXT, status TEXT, claimed_at TEXT, completed_at TEXT);
CREATE TABLE session_automations (session_id TEXT PRIMARY KEY NOT NULL, prompt TEXT, interval TEXT,
    every_minutes INTEGER, schedule_hour INTEGER, schedule_day INTEGER DEFAULT 1, last_run_at TEXT, next_run_at TEXT,
    updated_at TEXT, name TEXT, paused_at TEXT);
CREATE TABLE session_deletion_intents (session_id TEXT PRIMARY KEY NOT NULL, created_at TEXT);
CREATE TABLE schema_migration_reversals (version INTEGER PRIMARY KEY, down_sql TEXT, recorded_by_app_version TEXT,
    recorded_at TEXT)
"""

STORE = """
CREATE TABLE schema_version (version INTEGER NOT NULL);
INSERT INTO schema_version VALUES (8);
CREATE TABLE sessions (id TEXT PRIMARY KEY, cwd TEXT, repository TEXT, host_type TEXT, branch TEXT, summary TEXT,
    created_at TEXT, updated_at TEXT);
CREATE TABLE turns (id INTEGER PRIMARY KEY, session_id TEXT NOT NULL, turn_index INTEGER NOT NULL, user_message TEXT,
    assistant_response TEXT, timestamp TEXT);
CREATE TABLE checkpoints (id INTEGER PRIMARY KEY, session_id TEXT NOT NULL, checkpoint_number INTEGER NOT NULL,
    title TEXT, overview TEXT, history TEXT, work_done TEXT, technical_details TEXT, important_files TEXT,
    next_steps TEXT, created_at TEXT);
CREATE TABLE session_files (id INTEGER PRIMARY KEY, session_id TEXT NOT NULL, file_path TEXT NOT NULL, tool_name TEXT,
    turn_index INTEGER, first_seen_at TEXT);
CREATE TABLE assistant_usage_events (id INTEGER PRIMARY KEY, session_id TEXT NOT NULL, turn_index INTEGER,
    model TEXT NOT NULL, input_tokens INTEGER, output_tokens INTEGER, duration_ms INTEGER, created_at TEXT);
CREATE VIRTUAL TABLE search_index USING fts5(content, session_id UNINDEXED, source_type UNINDEXED, source_id UNINDEXED)
"""

TODOS = """
CREATE TABLE todos (id TEXT PRIMARY KEY, title TEXT NOT NULL, description TEXT, status TEXT DEFAULT 'pending',
    created_at TEXT, updated_at TEXT);
CREATE TABLE todo_deps (todo_id TEXT, depends_on TEXT, PRIMARY KEY (todo_id, depends_on))
"""

HISTORY = """
CREATE TABLE urls (id INTEGER PRIMARY KEY, url LONGVARCHAR, title LONGVARCHAR, visit_count INTEGER DEFAULT 1,
    typed_count INTEGER DEFAULT 0, last_visit_time INTEGER NOT NULL, hidden INTEGER DEFAULT 0);
CREATE TABLE visits (id INTEGER PRIMARY KEY, url INTEGER NOT NULL, visit_time INTEGER NOT NULL, from_visit INTEGER,
    transition INTEGER DEFAULT 0, visit_duration INTEGER DEFAULT 0)
"""

WEBKIT = "CREATE TABLE ItemTable (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB NOT NULL ON CONFLICT FAIL)"
