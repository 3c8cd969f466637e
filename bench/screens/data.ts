import type { Trial } from "../scenario.ts"
import { query } from "../support/database.ts"
import { firstCompany, loadInvoices } from "../support/invoices.ts"
import { importCompanies, officeEnv } from "../support/serve.ts"

export const bookkeepers = 6

export interface Sizes {
  readonly companies: number
  readonly invoices: number
}

/** The part of each company that belongs to no invoice: its sync, taxes, rules and mail. */
const companyRows = `
  insert into office.nav_cursor
  select id, direction, now() - interval '1 year', now() from office.company, unnest('{INBOUND,OUTBOUND}'::text[]) direction;
  update office.company set sync_error = 'NAV refused the company''s credentials.' where id::int % 50 = 1;

  insert into office.tax_result (company_id, kind, value, changed_at)
  select id, kind, value, now() - month * interval '30 days'
  from generate_series(11, 0, -1) month, office.company,
    lateral (select case when id::int % 10 = 0 then (id::int % 997 + month) * 1000 else 0 end::text as owed) made,
    lateral (values
      ('account', jsonb_build_object('owed', owed, 'overpaid', '0', 'balance', owed, 'unbooked', null)),
      ('debt', jsonb_build_object('arrears', owed, 'titles', '[]'::jsonb)),
      ('missing_returns', case when id::int % 20 > 0 then '[]'
        else '[{"form":"2665","name":"Áfabevallás","period":"2026-02","due":"2026-03-20"}]'::jsonb end)) result (kind, value);

  insert into office.label_rule (company_id, label, partner)
  select id, label, label from office.company, unnest('{rezsi,fuvar}'::text[]) label;

  insert into office.mail_account (name, protocol, host, port, security, username, login, company_id)
  select name, 'imap', '127.0.0.1', 9, 'tls', id, 'none', id from office.company where id::int % 5 = 0;
  insert into office.mail_task (name, account, company_id, mailbox, filter, timing, since)
  select name, name, company_id, 'INBOX', '{}', '{"frequency":"daily","hour":6}', now() from office.mail_account;

  insert into office.exchange_rate
  select currency, day, 390.25, 390.25, 390.25
  from unnest('{EUR,USD,GBP,CHF,JPY,PLN,CZK,RON}'::text[]) currency, generate_series(current_date - 365, current_date, '1 day') day`

/** A paper for every tenth invoice. One in twenty of them has found no invoice. */
const papers = `
  set session_replication_role = replica;
  insert into office.document (id, company_id, name, content_type, bytes, sha256, text_state, pages, text, content, matched_at, has_invoice)
  overriding system value
  select id, company_id, 'szamla-' || id || '.txt', 'text/plain', 0, md5(id::text), 'extracted', 1,
    concat_ws(' ', 'Számla', number, supplier_name, supplier_tax_number, customer_name, repeat('Megnevezés Mennyiség Egységár ', 25)),
    '', now(), hashtext(md5(id::text)) % 20 <> 0
  from office.invoice where hashint8(id) % 10 = 0;
  insert into office.document_clue select id, office.folded(name || ' ' || text), '{}', '{}', '{}' from office.document;
  insert into office.document_match select id, id, 'matched', 'person' from office.document where has_invoice`

/** A month of the engine's own rows: as many finished jobs as invoices, and a notification for every tenth. */
const pastWork = ({ companies, invoices }: Sizes) => `
  insert into cronqueue.history
    (id, created_at, run_at, started_at, finished_at, run, attempts, worker_id, priority, outcome, type, tenant, payload)
  select n, at, at, at, at + interval '100 ms', 1, 1, 1, 0, case when n % 211 = 0 then 'failed' else 'succeeded' end,
    case when n % 11 = 0 then 'nav_invoice_data' else 'nav_invoice_sync' end, ${firstCompany} + n % ${companies}, '{}'
  from generate_series(1, ${invoices}) n, lateral (select now() - interval '29 days' * (1 - n / ${invoices}.0) as at) t;
  select setval('cronqueue.job_id', ${invoices});
  insert into cronqueue.minute_total
  select date_trunc('minute', finished_at), type, worker_id, count(*) filter (where outcome = 'succeeded'),
    count(*) filter (where outcome = 'failed'), 0, 0, count(*) * 100
  from cronqueue.history group by 1, 2, 3 order by 1;

  insert into cronqueue.notification (created_at, kind, level, tenant, title, message, audience, delivered_at)
  select finished_at, 'job.found', 'success', tenant, '{"en":"New invoices"}', '{"en":"3 new invoices."}', '{}', finished_at
  from cronqueue.history where type = 'nav_invoice_data' order by id;
  insert into cronqueue.inbox (recipient_id, notification_id)
  select 'bookkeeper' || (tenant::int - ${firstCompany}) % ${bookkeepers}, id from cronqueue.notification;
  insert into cronqueue.outbox (state, mail)
  select 'sent', '{"to":["a@example.com"],"subject":"New invoices","text":"3 new invoices."}' from generate_series(1, ${companies});
  insert into cronqueue.audit (actor, action, target)
  select 'owner', 'tenant.resume', id from office.company, generate_series(1, 10)`

/** An office after a year. Its companies are in one group for each bookkeeper. */
export async function loadOffice(trial: Trial, sizes: Sizes) {
  const url = await trial.database()
  const rows = Array.from(
    { length: sizes.companies },
    (_, n) => `Ügyfél ${n} Kft.,${firstCompany + n},group${n % bookkeepers},login${n}xx,password,sign-key,60`,
  )
  await importCompanies(officeEnv(url), ["name,tax_number,group,nav_login,nav_password,nav_sign_key,interval", ...rows])
  await Promise.all([
    loadInvoices(url, sizes.companies, sizes.invoices),
    query(url, `${companyRows}; ${pastWork(sizes)}`),
  ])
  await query(
    url,
    `set session_replication_role = replica;
     insert into office.invoice_vat_total (invoice_id, position, vat_rate, net, vat, gross, net_huf, vat_huf, gross_huf)
     select id, 1, 0.27, net, vat, gross, net, vat, gross from office.invoice`,
  )
  await query(url, papers)
  await query(url, "vacuum analyze")
  return url
}
