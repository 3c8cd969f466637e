import type { Words } from "../shared/words.ts"

interface ColumnNames {
  /** What a form and the manual call it. */
  readonly label: Words
  /** The titles that mean this column and nothing else, as `simplify` leaves them. */
  readonly titles: RegExp
  /** Titles that mean it unless a column has one of the above. Beside "Cégnév", "Név" is a contact person. */
  readonly looseTitles?: RegExp
}

export const columns = {
  name: {
    label: { en: "Name", hu: "Cégnév" },
    titles: /^(name|cegnev)$/,
    looseTitles: /^((company|client|customer|business)(name)?|(ceg|ugyfel|adozo|vallalkozas)?(neve?|megnevezese?)?)$/,
  },
  tax_number: {
    label: { en: "Tax number", hu: "Adószám" },
    titles: /^(taxnumber|adoszam)$/,
    looseTitles: /^(tax(no|nr|id)|vat(number|no|id)|(ceg|ugyfel)adoszama?|adosz|torzsszam)$/,
  },
  nav_login: {
    label: { en: "Technical user", hu: "Technikai felhasználó" },
    titles: /^(navlogin|(nav)?(technikai|technical|tech|techn)(felhasznalo|felh|user|login)(neve?|name)?)$/,
    looseTitles: /^(nav|onlineszamla)?(login|user(name)?|felhasznalo(i?nev)?)$/,
  },
  nav_password: {
    label: { en: "Password", hu: "Jelszó" },
    titles: /^(navpassword|(nav)?(technikai|technical|tech|techn)(felhasznalo|felh|user)?(jelszo|jelszava|password))$/,
    looseTitles: /^(nav|onlineszamla)?(password|jelszo)$/,
  },
  nav_sign_key: {
    label: { en: "Signing key", hu: "Aláírókulcs" },
    titles: /^(nav|onlineszamla)?(xml)?(alairo|alairasi|sign|signing|signature)(kulcs|key)$/,
  },
  id: { label: { en: "Id", hu: "Azonosító" }, titles: /^id$/ },
  digest: {
    label: { en: "Scheduled sync", hu: "Ütemezett szinkron" },
    titles: /^digest$/,
    looseTitles: /^(scheduledsync|(utemezett)?szinkron)$/,
  },
  interval: {
    label: { en: "Interval", hu: "Gyakoriság" },
    titles: /^interval$/,
    looseTitles: /^(szinkron)?gyakorisaga?$/,
  },
  sync_from: { label: { en: "Syncs from", hu: "Szinkron kezdete" }, titles: /^(syncs?from|szinkronkezdete)$/ },
  group: { label: { en: "Group", hu: "Csoport" }, titles: /^(group|csoport)$/ },
  active: { label: { en: "Active", hu: "Aktív" }, titles: /^(active|aktiv)$/ },
} satisfies Record<string, ColumnNames>

export type Column = keyof typeof columns

const columnNames = Object.keys(columns) as ReadonlyArray<Column>

/** A title without its letter case, accents, punctuation and remarks in brackets. */
const simplify = (title: string) =>
  title
    .slice(0, 100)
    .replace(/\(.*\)/s, "")
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[^a-z0-9]/g, "")

/** Whether a row has a title for this column. It is asked of every row above a header, so it does no more than that. */
export const hasColumn = (titles: ReadonlyArray<string>, column: Column): boolean => {
  const names: ColumnNames = columns[column]
  return titles.some((title) => {
    const simple = title && simplify(title)
    return simple !== "" && (names.titles.test(simple) || names.looseTitles?.test(simple) === true)
  })
}

/** For each column, the places in a row whose titles name it. More than one place is ambiguous. */
export const findColumns = (titles: ReadonlyArray<string>): ReadonlyMap<Column, ReadonlyArray<number>> => {
  const simple = titles.map(simplify)
  const placesOf = (pattern: RegExp | undefined) =>
    simple.flatMap((title, place) => (title !== "" && pattern?.test(title) ? [place] : []))
  return new Map(
    columnNames.flatMap((column) => {
      const names: ColumnNames = columns[column]
      const exact = placesOf(names.titles)
      const places = exact.length > 0 ? exact : placesOf(names.looseTitles)
      return places.length > 0 ? [[column, places] as const] : []
    }),
  )
}
