import { catalog, counted } from "../../i18n/catalog.ts"

export const notificationText = catalog(
  {
    subtitle: "What was found, and what failed for good. A run that finds nothing is not listed.",
    show: "Show",
    unread: "Unread",
    whose: "Whose",
    mine: "Mine",
    everyone: "Everyone's",
    markRead: "Mark as read",
    markAllRead: (count: number) => `Mark ${count.toLocaleString("en")} as read`,
    openSchedule: "Open schedule",
    levels: { info: "Info", success: "Success", warning: "Warning", error: "Error", critical: "Critical" },
    empty: "Nothing to read",
    emptyHint:
      "A job notifies when it fails for good or reports a find. Your own code can too, with Notifications.send.",
  },
  {
    subtitle: "Ami újat hozott, és ami végleg meghiúsult. Az a futás, amely nem talált semmit, nem szerepel itt.",
    show: "Mutasd",
    unread: "Olvasatlan",
    whose: "Kié",
    mine: "Saját",
    everyone: "Mindenkié",
    markRead: "Olvasottnak jelölés",
    markAllRead: (count) => `${counted(count, "értesítés")} olvasottnak jelölése`,
    openSchedule: "Ütemezés megnyitása",
    levels: { info: "Tájékoztatás", success: "Siker", warning: "Figyelmeztetés", error: "Hiba", critical: "Súlyos" },
    empty: "Nincs olvasnivaló",
    emptyHint:
      "Egy feladat akkor értesít, ha végleg meghiúsul vagy talál valamit. Saját kódból a Notifications.send hívással küldhet.",
  },
)
