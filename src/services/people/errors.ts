import { Data } from "effect"
import type { Text } from "../../domain/text.ts"

/** There is no user with this name. */
export class UserNotFound extends Data.TaggedError("UserNotFound")<{ readonly user: string }> {
  override get message() {
    return `There is no user "${this.user}".`
  }
  get localized(): Text {
    return { en: this.message, hu: `Nincs „${this.user}” nevű felhasználó.` }
  }
}

/** A user's name, rights or password cannot be taken. Nothing was changed. */
export class InvalidUser extends Data.TaggedError("InvalidUser")<{
  readonly message: string
  readonly localized: Text
}> {}

export const invalidUser = (en: string, hu: string) => new InvalidUser({ message: en, localized: { en, hu } })

/** A password or a one-time link was not accepted. */
export class NotAccepted extends Data.TaggedError("NotAccepted")<{
  readonly message: string
  readonly localized: Text
}> {}

export const notAccepted = (en: string, hu: string) => new NotAccepted({ message: en, localized: { en, hu } })

/** A password was not even checked, because too many have been tried. */
export class TooManyGuesses extends Data.TaggedError("TooManyGuesses")<{ readonly waitSeconds: number }> {
  override get message() {
    return `Too many passwords have been tried. Try again in ${this.waitSeconds} s.`
  }
  get localized(): Text {
    return { en: this.message, hu: `Túl sok a próbálkozás. Próbálja újra ${this.waitSeconds} másodperc múlva.` }
  }
}
