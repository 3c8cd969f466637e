/** The pack's own tables. What plugins write is `json`, which unlike `jsonb` takes any string. */
export const pluginMigrations = {
  name: "plugins",
  schema: "cronqueue_plugins",
  steps: [
    {
      name: "tables",
      sql: `
        create table cronqueue_plugins.plugin (
          id text primary key,
          manifest json not null,
          digest text not null,
          active boolean not null default true,
          owns_schema boolean not null, -- some version of it has had the database permission
          updated_at timestamptz not null
        );

        create table cronqueue_plugins.package_file (
          plugin text not null references cronqueue_plugins.plugin on delete cascade,
          path text not null,
          content bytea not null,
          primary key (plugin, path)
        );

        create table cronqueue_plugins.run (
          id bigint primary key,
          plugin text not null references cronqueue_plugins.plugin on delete cascade,
          job text not null,
          trigger text not null,
          triggered_by bigint,
          scheduled_for timestamptz not null,
          started_at timestamptz not null,
          finished_at timestamptz,
          status text not null default 'running',
          result json,
          error json,
          logs json not null default '[]'
        );
        create index on cronqueue_plugins.run (plugin, job, id);
        create index on cronqueue_plugins.run (started_at);
        create index on cronqueue_plugins.run (id) where status = 'running';

        -- Copied from the engine's ledger, which is kept for another length of time.
        create table cronqueue_plugins.skip (
          plugin text not null references cronqueue_plugins.plugin on delete cascade,
          job text not null,
          first_slot timestamptz not null,
          last_slot timestamptz not null,
          slots bigint not null,
          primary key (plugin, job, first_slot)
        );

        -- No key to the plugin: its files can be kept when it is removed.
        create table cronqueue_plugins.stored_file (
          id uuid primary key,
          plugin text not null,
          original_name text not null,
          mime_type text not null,
          sha256 text not null,
          ref text,
          created_at timestamptz not null,
          content bytea not null
        );
        create index on cronqueue_plugins.stored_file (plugin);`,
    },
  ],
}
