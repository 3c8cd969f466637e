import { query } from "./database.ts"

/** The tax number, and so the id, of the first company. The others count up from it. */
export const firstCompany = 10_000_000

/** Stores a year of invoices' headers, from 20,000 suppliers. Their indexes are built last, which is quicker. */
export async function loadInvoices(url: string, companies: number, invoices: number) {
  const indexes = await query<{ name: string; definition: string }>(
    url,
    `select indexrelid::regclass::text as name, pg_get_indexdef(indexrelid) as definition from pg_index
     where indrelid in ('office.invoice'::regclass, 'office.invoice_search'::regclass) and not indisunique`,
  )
  await query(
    url,
    `set session_replication_role = replica;
     drop index ${indexes.map(({ name }) => name).join()};
     insert into office.invoice (company_id, direction, supplier_tax_number, number, transaction_ids, supplier_name,
       customer_name, customer_tax_number, operation, category, issue_date, delivery_date, currency,
       net, vat, gross, net_huf, vat_huf, gross_huf, line_count, downloaded_at, read_version)
     select company, 'INBOUND', 20000000 + supplier, 'SZ-2026/' || n, '{T}',
       (array['Árvíztűrő', 'Dióhéj', 'Kőrösi', 'Napsugár', 'Zöldmező'])[supplier % 5 + 1] || ' ' || left(md5(supplier::text), 6) || ' Kft.',
       'Ügyfél ' || n % ${companies} || ' Kft.', company, 'CREATE', 'NORMAL', day, day, 'HUF',
       net, net * 0.27, net * 1.27, net, net * 0.27, net * 1.27, 3, now(), 1000
     from generate_series(1, ${invoices}) n,
       lateral (select ${firstCompany} + n % ${companies} as company, n::bigint * 7919 % 20011 as supplier,
         date '2026-01-01' + (n * 364.0 / ${invoices})::integer as day, n % 9973 * 300 as net) as made;
     insert into office.invoice_search select found.* from office.invoice i, office.search_row(i) as found`,
  )
  await Promise.all(indexes.map(({ definition }) => query(url, `set maintenance_work_mem = '256MB'; ${definition}`)))
}
