import { createHash } from "node:crypto"
import { Effect } from "effect"
import type { DocumentRef } from "../documents/jobs.ts"
import { documentFile } from "../documents/store.ts"
import { officeSql } from "../shared/sql.ts"
import type { Clues } from "./clues.ts"
import type { Candidate } from "./judge.ts"

const jsonOf = (values: Iterable<string>) => JSON.stringify([...new Set(values)])
const spellingsOf = ({ spans }: Clues) => jsonOf(spans.map(({ spelling }) => spelling))

const hashesOf = Effect.fnUntraced(function* (id: number, atHand: Uint8Array | undefined) {
  const sql = yield* officeSql
  const [known] = yield* sql<{ hashes: ReadonlyArray<string> }>`
    select to_jsonb(hashes) as hashes from office.document_clue where document_id = ${id}`
  if (known) return known.hashes
  const content = atHand ?? (yield* documentFile(id)).content
  return ["sha256", "sha3-512"].map((algorithm) => createHash(algorithm).update(content).digest("hex"))
})

/** Lets searches and later invoices find a document. */
export const saveClues = Effect.fnUntraced(function* (id: number, clues: Clues, content?: Uint8Array) {
  const sql = yield* officeSql
  const values = (json: string) => sql`jsonb_array_elements_text(${json}::jsonb)`
  yield* sql`
    insert into office.document_clue as known
    select id, office.folded(concat_ws(' ', name, text)),
      array(select distinct office.number_key(value) from ${values(spellingsOf(clues))} order by 1),
      array(select ${values(jsonOf(clues.taxNumbers))}), array(select ${values(jsonOf(yield* hashesOf(id, content)))})
    from office.document where id = ${id} for key share
    on conflict (document_id) do update
    set words = excluded.words, number_keys = excluded.number_keys, tax_numbers = excluded.tax_numbers
    where (known.words, known.number_keys) <> (excluded.words, excluded.number_keys)`
})

/** The client companies that have any of these tax numbers. */
export const companiesWith = Effect.fnUntraced(function* (taxNumbers: Iterable<string>) {
  const sql = yield* officeSql
  const rows = yield* sql<{ id: string }>`
    select id from office.company, jsonb_array_elements_text(${jsonOf(taxNumbers)}::jsonb) as named
    where named in (tax_number, vat_group_member) group by id`
  return rows.map(({ id }) => id)
})

const supplierSide = "array_remove(array[i.supplier_tax_number, i.supplier_group_member], null)"
const customerSide = "array_remove(array[i.customer_tax_number, i.customer_group_member], null)"

/** Small totals are left out, since a paper has those digits somewhere anyway. */
const totals = `array(
  select unnest(array[trunc(abs(total)), round(abs(total))])::text
  from unnest(array[i.net, coalesce(i.gross, i.net + i.vat)]) as total where abs(total) >= 100)`

/**
 * The invoices that a document could be, less those that a person has ruled out. Numbers are looked for in `companies`.
 * A hash is looked for in the document's company, or in all if it has none.
 */
export const candidatesFor = Effect.fnUntraced(function* (
  document: DocumentRef,
  clues: Clues,
  companies: ReadonlyArray<string>,
) {
  const sql = yield* officeSql
  return yield* sql<Candidate>`
    with spelt as (
      select office.number_key(value) as key, jsonb_agg(value) as spellings
      from jsonb_array_elements_text(${spellingsOf(clues)}::jsonb) group by 1),
    by_number as (
      select found.id, spellings
      from spelt, jsonb_array_elements_text(${jsonOf(companies)}::jsonb) as company, lateral (
        -- The offset keeps this one probe of the index for each key, however many invoices the company has.
        select id from office.invoice where office.number_key(number) = key and company_id = company offset 0) as found),
    by_hash as (
      select i.id from office.document_clue c join office.invoice i on i.electronic_hash = any(c.hashes)
      where c.document_id = ${document.id} and i.company_id = coalesce(${document.company}::text, i.company_id))
    select i.id::float8, i.company_id as company, i.number, i.supplier_tax_number as supplier,
      i.original_number as modifies, by_hash.id is not null as "hasHash", coalesce(spellings, '[]') as spellings,
      to_jsonb(case when inbound then ${sql.literal(customerSide)} else ${sql.literal(supplierSide)} end) as "ownSide",
      to_jsonb(case when inbound then ${sql.literal(supplierSide)} else ${sql.literal(customerSide)} end) as "otherSide",
      case when inbound then i.supplier_name else i.customer_name end as "partnerName",
      to_jsonb(${sql.literal(totals)}) as totals
    from by_number full join by_hash using (id) join office.invoice i using (id),
      lateral (select i.direction = 'INBOUND' as inbound) as side
    where not exists (
      select from office.document_match where document_id = ${document.id} and invoice_id = i.id and state = 'rejected')
    order by i.id`
})
