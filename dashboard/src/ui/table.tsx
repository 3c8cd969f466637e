import type { ReactNode } from "react"
import { useSteadyRows } from "./steady.ts"

export interface Column<Row> {
  readonly name: string
  /** Decides alignment and wrapping, and the cell's place on a phone. Default: `short`, which never wraps. */
  readonly kind?: "main" | "text" | "short" | "number" | "bar" | "action" | "select"
  /** For a value that explains itself, so that a phone need not show the column's name beside it. */
  readonly unlabelled?: boolean
  readonly head?: ReactNode
  readonly cell: (row: Row) => ReactNode
}

interface Props<Row> {
  readonly label: string
  readonly rows: readonly Row[]
  readonly rowKey: (row: Row) => string | number
  readonly columns: readonly (Column<Row> | false)[]
}

export function Table<Row>({ label, rows: latest, rowKey, columns }: Props<Row>) {
  const { rows, pointer } = useSteadyRows(latest, rowKey)
  const shown = columns
    .filter((column) => column !== false)
    .map((column) => ({ ...column, kind: column.kind ?? "short" }))
  return (
    <div className="table">
      <table aria-label={label}>
        <thead>
          <tr>
            {shown.map(({ name, kind, head }) => (
              <th key={name} scope="col" data-kind={kind}>
                {head ?? (kind === "action" ? <span className="unseen">{name}</span> : name)}
              </th>
            ))}
          </tr>
        </thead>
        <tbody {...pointer}>
          {rows.map((row) => (
            <tr key={rowKey(row)}>
              {shown.map(({ name, kind, unlabelled, cell }) => (
                <td
                  key={name}
                  data-kind={kind}
                  data-label={unlabelled || ["main", "bar", "action", "select"].includes(kind) ? undefined : name}
                >
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  )
}
