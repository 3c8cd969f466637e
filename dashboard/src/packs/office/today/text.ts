import { catalog, counted, plural } from "../../../i18n/catalog.ts"

export const todayTitle = catalog("Today", "Ma")

export const todayText = catalog(
  {
    subtitle: "Only what needs you. The same comes by mail each morning.",
    companies: (count: number) => plural(count, "company", "companies"),
    noCompany: "No company",
    showAll: (count: number) => `Show all ${count}`,
    allWell: "Nothing needs you today",
    allWellHint: (count: number) =>
      `No debt, missing return or failure is known in ${plural(count, "company", "companies")}.`,
    noCompanies: "No companies yet",
    noCompaniesHint: "Once there are companies, their debts, missing returns and failures show here.",
    toCompanies: "Go to Companies",
    setup: "Still to set up",
    setUp: "Set up",
    keyFault: "Credentials cannot be stored yet",
    steps: {
      companies: ["Companies", "Add your clients, and their invoices start to arrive."],
      taxUser: ["NAV M2M user", "Without one, debts and missing returns are not asked for."],
      mail: ["Outgoing mail", "Without an SMTP account, no morning mail or warning is sent."],
      rates: ["Exchange rates", "MNB's rates are not being fetched."],
    },
  },
  {
    subtitle: "Csak az, amivel dolga van. Ugyanez reggelente levélben is megérkezik.",
    companies: (count) => counted(count, "cég"),
    noCompany: "Cég nélkül",
    showAll: (count) => `Az összes (${count})`,
    allWell: "Ma nincs teendő",
    allWellHint: (count) =>
      `${counted(count, "cég")} közül egyiknél sem tudunk tartozásról, hiányzó bevallásról vagy hibáról.`,
    noCompanies: "Még nincs cég",
    noCompaniesHint: "Ha lesznek cégek, itt látja a tartozásaikat, a hiányzó bevallásaikat és a hibáikat.",
    toCompanies: "Tovább a cégekhez",
    setup: "Ezek még nincsenek beállítva",
    setUp: "Beállítás",
    keyFault: "Még nem lehet jelszavakat menteni",
    steps: {
      companies: ["Cégek", "Vegye fel az ügyfeleit, és elkezdenek érkezni a számláik."],
      taxUser: ["NAV M2M-felhasználó", "Nélküle nem kérdezzük le a tartozásokat és a hiányzó bevallásokat."],
      mail: ["Levélküldés", "SMTP-fiók nélkül nem megy ki a reggeli levél és a figyelmeztetések."],
      rates: ["Árfolyamok", "Az MNB árfolyamait nem töltjük le."],
    },
  },
)
