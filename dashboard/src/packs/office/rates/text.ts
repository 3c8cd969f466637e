import { catalog, counted, plural } from "../../../i18n/catalog.ts"

export const ratesTitle = catalog("Rates", "Árfolyamok")

export const ratesText = catalog(
  {
    subtitle: "MNB's official rates, in forints for one unit. A rate holds until the next one.",
    currency: "Currency",
    onDay: "On this day",
    day: "Published",
    rate: "Rate",
    monthAverage: "Month's average",
    yearAverage: "Year's average",
    daily: "Fetch daily",
    turned: (on: boolean): string => (on ? "Rates will be fetched each day." : "Rates will no longer be fetched."),
    fetch: "Fetch from MNB",
    fetched: (count: number) => `${plural(count, "new rate")} stored.`,
    empty: "No rates for this day",
    emptyHint: "Fetching them from MNB brings all since the start of that year.",
    emptyPeriod: "No rates in this period",
    emptyPeriodHint: "Choose other days, or fetch that year's rates from MNB.",
  },
  {
    subtitle: "Az MNB hivatalos árfolyamai, egy egységre, forintban. Egy árfolyam a következőig érvényes.",
    currency: "Deviza",
    onDay: "Ezen a napon",
    day: "Közzétéve",
    rate: "Árfolyam",
    monthAverage: "Havi átlag",
    yearAverage: "Éves átlag",
    daily: "Napi letöltés",
    turned: (on) => (on ? "Az árfolyamokat naponta letöltjük." : "Az árfolyamokat többé nem töltjük le."),
    fetch: "Letöltés az MNB-től",
    fetched: (count) => `${counted(count, "új árfolyam")} érkezett.`,
    empty: "Erre a napra nincs árfolyam",
    emptyHint: "Az MNB-től az év elejétől kezdve mindet letöltheti.",
    emptyPeriod: "Ebben az időszakban nincs árfolyam",
    emptyPeriodHint: "Válasszon más napokat, vagy töltse le annak az évnek az árfolyamait az MNB-től.",
  },
)
