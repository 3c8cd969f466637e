import { query } from "../support/database.ts"
import type { Entry } from "./journal.ts"

/** Everything that the checker looks at. Times from the database are milliseconds on its own clock. */
export interface Evidence {
  readonly journal: readonly Entry[]
  /** Every job that the database knows of: one row while it is unfinished, and one for each run that ended it. */
  readonly jobs: readonly {
    readonly id: number
    readonly type: string
    readonly token: string
    readonly state: string
    readonly attempts: number
    readonly result: string | null
    readonly createdAt: number
    /** Missing or null while it is unfinished. */
    readonly endedAt?: number | null
    readonly slot: number | null
    readonly batchId: number | null
  }[]
  /** In the order in which they were made. `grantedAt` is the job row's `started_at`. */
  readonly claims: readonly {
    readonly jobId: number
    readonly type: string
    readonly process: string
    readonly grantedAt: number
    readonly heldFrom: number
    readonly heldUntil: number | null
  }[]
  readonly transfers: readonly { readonly jobId: number; readonly execution: string }[]
  readonly batches: readonly {
    readonly id: number
    readonly token: string
    readonly state: string
    readonly total: number
    readonly completed: number
    readonly failed: number
    readonly found: number
  }[]
}

/**
 * Added to the throwaway database: a trigger that notes every claim, which the engine itself does not keep, and
 * triggers that play a full disk.
 */
export const witnessTables = `
  create schema chaos;
  create table chaos.transfer (job_id bigint not null, execution text not null);
  create table chaos.claim (
    job_id bigint, run int, type text, process text, granted_at timestamptz, held_from timestamptz, held_until timestamptz,
    primary key (job_id, run));
  create function chaos.note_claim() returns trigger language plpgsql as $$
  begin
    if old.state = 'running' and (tg_op = 'DELETE' or new.state <> 'running') then
      update chaos.claim set held_until = clock_timestamp() where job_id = old.id and run = old.run;
    elsif old.state <> 'running' and new.state = 'running' then
      insert into chaos.claim values (new.id, new.run, new.type,
        (select name from cronqueue.worker where id = new.worker_id), new.started_at, clock_timestamp());
    end if;
    return null;
  end $$;
  create trigger note_claim after update or delete on cronqueue.job for each row execute function chaos.note_claim();

  create table chaos.disk_is_full ();
  create function chaos.need_space() returns trigger language plpgsql as $$
  begin
    if exists (select from chaos.disk_is_full) then
      raise disk_full using message = 'could not extend file: No space left on device';
    end if;
    return null;
  end $$;
  create trigger need_space before insert or update on cronqueue.job execute function chaos.need_space();
  create trigger need_space before insert on cronqueue.history execute function chaos.need_space()`

const ms = (time: string) => `date_part('epoch', ${time}) * 1000`

export async function gatherEvidence(url: string, journal: readonly Entry[]): Promise<Evidence> {
  const job = `id::float8, type, payload ->> 'token' as token, attempts, ${ms("created_at")} as "createdAt",
    ${ms("(meta #>> '{slot,scheduledFor}')::timestamptz")} as slot, batch_id::float8 as "batchId"`
  return {
    journal,
    // Workflows have a checker of their own.
    jobs: await query(
      url,
      `select ${job}, state::text, null as result, null as "endedAt" from cronqueue.job
       where type not like 'workflow:%' union all
       select ${job}, outcome, details ->> 'result', ${ms("finished_at")} from cronqueue.history
       where type not like 'workflow:%' and outcome in ('succeeded', 'failed', 'cancelled', 'skipped', 'expired')`,
    ),
    claims: await query(
      url,
      `select job_id::float8 as "jobId", type, process, ${ms("granted_at")} as "grantedAt",
         ${ms("held_from")} as "heldFrom", ${ms("held_until")} as "heldUntil"
       from chaos.claim order by held_from`,
    ),
    transfers: await query(url, `select job_id::float8 as "jobId", execution from chaos.transfer`),
    batches: await query(
      url,
      "select id::float8, name as token, state, total, completed, failed, found::float8 from cronqueue.batch",
    ),
  }
}
