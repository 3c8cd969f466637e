import { joinWords, type Words } from "../shared/words.ts"
import { advice, providerOf } from "./providers.ts"

const signInAgain = { en: "Sign in to the account again.", hu: "Jelentkezzen be újra a fiókkal a Levelezés oldalon." }

/** What to do about a refused login. The `OAuth` service begins its reasons with its name. */
export const loginRemedy = (server: string, reason: string): Words => {
  const provider = providerOf(server)
  if (/^OAuth: (invalid|unauthorized)_client/.test(reason)) {
    return {
      en: "Check the application's client id and secret. A secret can expire.",
      hu: "Ellenőrizze az alkalmazás ügyfél-azonosítóját és titkos kulcsát. A kulcs le is járhatott.",
    }
  }
  if (reason.startsWith("OAuth:")) {
    return provider === "gmail" ? joinWords([signInAgain, advice.googleTesting], " ") : signInAgain
  }
  if (provider === "microsoft") {
    return {
      en: "Microsoft 365 needs OAuth, and IMAP or authenticated SMTP has to be allowed for the mailbox.",
      hu: "A Microsoft 365 csak böngészős bejelentkezést fogad el, és a postafiókhoz engedélyezni kell az IMAP-ot vagy a hitelesített SMTP-t.",
    }
  }
  if (provider === "gmail") return advice.gmailPassword
  return { en: "Store new credentials for the account.", hu: "Javítsa a fiók adatait a Levelezés oldalon." }
}

const outages: ReadonlyArray<readonly [RegExp, string]> = [
  [/ENOTFOUND|EAI_AGAIN/, "Nincs ilyen nevű gép. Ellenőrizze a kiszolgáló címét."],
  [/ECONNREFUSED/, "Ezen a porton nem fogad kapcsolatot. Ellenőrizze a címét és a portot."],
  [/certificate/i, "A tanúsítványa nem megbízható, lejárt vagy más névre szól."],
  [/STARTTLS|SSL routines/i, "A választott titkosítást ezen a porton nem ismeri."],
]

/** Servers and Node give their reasons in English, so the usual ones are told apart and said again. */
export const outageInHungarian = (reason: string): string =>
  outages.find(([pattern]) => pattern.test(reason))?.[1] ?? "Ha ez tartós, ellenőrizze a címét és a hálózatot."
