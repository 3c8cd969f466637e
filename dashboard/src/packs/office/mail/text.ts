import { catalog } from "../../../i18n/catalog.ts"

export const mailTitle = catalog("Mail", "Levelezés")

export const mailText = catalog(
  {
    subtitle: "The mailboxes that papers are collected from, and the mail that goes out.",
    searchHint: "Account, task or company",
    name: "Name",
    nameTaken: "This name is taken. Choose another.",
    account: "Account",
    test: "Test",
    edit: (name: string) => `Edit: ${name}`,
    removed: (name: string) => `${name} is removed.`,
  },
  {
    subtitle: "A postafiókok, amelyekből a bizonylatok érkeznek, és a kimenő levelek.",
    searchHint: "Fiók, feladat vagy cég",
    name: "Név",
    nameTaken: "Ez a név foglalt. Válasszon másikat.",
    account: "Fiók",
    test: "Próba",
    edit: (name) => `Szerkesztés: ${name}`,
    removed: (name) => `${name}: törölve.`,
  },
)

export const outboxText = catalog(
  {
    outbox: "Outbox",
    message: "Message",
    states: { pending: "Waiting", sending: "Sending", sent: "Sent", failed: "Failed" },
    empty: "No outgoing mail",
    emptyHint: "Notifications and the morning mail are listed here for 30 days.",
    noSender: "No mail goes out until you add an account for sending.",
    refused: "The mail server refused it",
    delayed: "It could not be sent yet, and will be tried again",
    sendAgain: "Send again",
    queued: "The message is in the outbox, which is sent each minute.",
    test: "Test message",
    to: "Recipient",
    send: "Send",
    testSubject: "Test message from cronqueue",
    testBody: "Sending mail works.",
  },
  {
    outbox: "Kimenő levelek",
    message: "Levél",
    states: { pending: "Várakozik", sending: "Küldés alatt", sent: "Elküldve", failed: "Sikertelen" },
    empty: "Nincs kimenő levél",
    emptyHint: "Az értesítések és a reggeli levél 30 napig láthatók itt.",
    noSender: "Amíg nincs küldő fiók, egy levél sem megy ki.",
    refused: "A levelezőszerver elutasította",
    delayed: "Még nem sikerült elküldeni, újra megpróbáljuk",
    sendAgain: "Újraküldés",
    queued: "A levél sorba állt. A kimenő levelek percenként indulnak.",
    test: "Próbalevél",
    to: "Címzett",
    send: "Küldés",
    testSubject: "Próbalevél a cronqueue-tól",
    testBody: "A levélküldés működik.",
  },
)
