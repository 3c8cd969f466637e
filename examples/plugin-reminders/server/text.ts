/** Today in Budapest, as YYYY-MM-DD. */
export const todayInBudapest = () =>
  new Intl.DateTimeFormat("sv-SE", { timeZone: "Europe/Budapest" }).format(new Date())

/** Templates insert values as they are, so text from users is escaped here. */
export const escapeHtml = (text: string) => text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`)
