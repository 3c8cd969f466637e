import { catalog } from "../../../i18n/catalog.ts"

/** Words that several of the office's screens share. */
export const officeText = catalog(
  {
    company: "Company",
    group: "Group",
    allGroups: "All groups",
    allCompanies: "All companies",
    searchHint: "Name or tax number",
    showMore: "Show more",
    save: "Save",
    remove: "Remove",
    forints: (amount: string) => `${amount}\u00a0HUF`,
  },
  {
    company: "Cég",
    group: "Csoport",
    allGroups: "Minden csoport",
    allCompanies: "Minden cég",
    searchHint: "Név vagy adószám",
    showMore: "Továbbiak",
    save: "Mentés",
    remove: "Törlés",
    forints: (amount) => `${amount}\u00a0Ft`,
  },
)
