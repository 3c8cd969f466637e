import { Effect } from "effect"
import { Cronqueue } from "../cronqueue.ts"
import { plannedAfresh } from "./planner.ts"
import { finding } from "./views/finding.ts"
import { plural } from "./views/reasons.ts"

/** One problem for each type whose failed jobs have halted sequences. They stand still until someone acts. */
export const haltedSequences = Effect.gen(function* () {
  const { sql } = yield* Cronqueue
  // From the failures of the types that can halt, since there may be any number of sequences that are well.
  const halts = yield* sql<{ type: string; sequences: number; job: number }>`
    select t.name as type, halted.* from cronqueue.job_type t, lateral (
      select count(distinct id)::int as sequences, min(id)::float8 as job from cronqueue.history h
      where outcome = 'failed' and type = t.name and meta ? 'sequence'
        and (select job_id = h.id and cronqueue.halts_sequence(job_id) from cronqueue.sequence_turn
          where tenant = h.tenant and sequence = h.meta ->> 'sequence')) halted
    where t.halts_sequence and halted.sequences > 0 order by t.name`
  return halts.map(({ type, sequences, job }) => {
    const [retry, resume] = [`\`cronqueue jobs retry ${job}\``, `\`cronqueue jobs resume-sequence ${job}\``]
    return finding(
      "sequences_halted",
      {
        en: `Failed jobs of type "${type}" have halted ${plural(sequences, "sequence")}. The oldest is job ${job}.`,
        hu: `${sequences} sorozat megállt, mert egy-egy feladata (${type}) végleg meghiúsult. A legrégebbi: #${job}.`,
      },
      {
        en: `Run ${retry}, or go on without it: ${resume}.`,
        hu: `Futtassa újra (${retry}), vagy folytassa nélküle a sorozatot (${resume}).`,
      },
      { type, count: sequences, job },
    )
  })
}).pipe(plannedAfresh)
