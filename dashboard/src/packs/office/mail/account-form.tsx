import { useState } from "react"
import { call, ErrorReply } from "../../../api/client.ts"
import { useText } from "../../../i18n/catalog.ts"
import { oneOf } from "../../../lib/address.ts"
import { DialogButton } from "../../../ui/actions.tsx"
import { Fieldset, SelectField } from "../../../ui/choices.tsx"
import { Code } from "../../../ui/code.tsx"
import { useExplanation } from "../../../ui/explain.ts"
import { Field } from "../../../ui/inputs.tsx"
import { Notice } from "../../../ui/layout.tsx"
import { useCompanyChoices } from "../shared/filters.tsx"
import { officeText } from "../shared/text.ts"
import { accountText } from "./account-text.ts"
import { redirectUri, signInAtProvider } from "./consent.tsx"
import { type Account, formButton, NameField, useIsAdministrator, useNewName } from "./parts.tsx"
import { mailText } from "./text.ts"

const providers = ["gmail", "microsoft"] as const
const protocols = ["imap", "smtp"] as const
const securities = ["tls", "starttls", "none"] as const
const usualPorts = { imap: { tls: 993, starttls: 143, none: 143 }, smtp: { tls: 465, starttls: 587, none: 25 } }

type Provider = (typeof providers)[number]

const optionsOf = <A extends string>(values: readonly A[], labels: Readonly<Record<A, string>>) =>
  values.map((value) => ({ value, label: labels[value] }))

/** Adds an account or, given one, changes it. A password is tried at once. */
export function AccountButton({ account, others }: { account?: Account; others: readonly Account[] }) {
  const text = useText(accountText)
  const mail = useText(mailText)
  const office = useText(officeText)
  const explain = useExplanation()
  const newName = useNewName(others)

  const save = async (field: (name: string) => string) => {
    const name = account?.name ?? newName(field("name"))
    const protocol = account?.protocol ?? oneOf(protocols, field("protocol")) ?? "imap"
    const user = field("user") || undefined
    const from = protocol === "smtp" ? field("from") || user : undefined
    const login = { protocol, from, company: field("company") || undefined }
    const provider = oneOf(providers, field("provider"))
    if (provider) {
      const clientId = field("clientId")
      const secrets = { clientSecret: field("clientSecret") || undefined, directory: field("directory") || undefined }
      const application = clientId ? { clientId, ...secrets } : undefined
      await signInAtProvider(name, { ...login, user: field("user"), provider, application })
      return { message: text.leaving }
    }

    const security = oneOf(securities, field("security")) ?? "tls"
    const server = { host: field("host"), port: Number(field("port") || usualPorts[protocol][security]), security }
    const credentials = field("password") ? { password: field("password") } : undefined
    await call("PUT /mail/accounts/:name", { params: { name }, body: { ...login, ...server, user, credentials } })
    try {
      await call("POST /mail/accounts/:name/test", { params: { name } })
      return { message: text.works(name) }
    } catch (error) {
      if (error instanceof ErrorReply) return { message: `${text.savedButFails(name)} ${explain(error)}`, failed: true }
      throw error
    }
  }

  const title = account ? mail.edit(account.name) : text.add
  return (
    <DialogButton button={formButton(title, account)} title={title} submitLabel={office.save} action={save}>
      <AccountFields account={account} />
    </DialogButton>
  )
}

function AccountFields({ account }: { account: Account | undefined }) {
  const text = useText(accountText)
  const isAdministrator = useIsAdministrator()
  const companies = useCompanyChoices()
  const storedProvider = (account?.login === "oauth" && account.provider) || undefined
  const [provider, setProvider] = useState(storedProvider)
  const [protocol, setProtocol] = useState(account?.protocol ?? "imap")
  return (
    <>
      {!account && <NameField example={text.nameExample} />}
      <div className="row">
        {!account && isAdministrator && (
          <SelectField
            label={text.use}
            name="protocol"
            options={optionsOf(protocols, text.protocolChoices)}
            onChange={({ target }) => setProtocol(oneOf(protocols, target.value) ?? "imap")}
          />
        )}
        <SelectField
          label={text.provider}
          name="provider"
          defaultValue={provider}
          options={[{ value: "", label: text.otherProvider }, ...optionsOf(providers, text.providers)]}
          onChange={({ target }) => setProvider(oneOf(providers, target.value))}
        />
      </div>
      {protocol === "imap" ? (
        <SelectField
          label={text.owner}
          name="company"
          defaultValue={account?.company ?? undefined}
          options={isAdministrator ? [{ value: "", label: text.theOffice }, ...companies] : companies}
        />
      ) : (
        <Field label={text.from} name="from" defaultValue={account?.from ?? ""} maxLength={200} />
      )}
      {provider ? (
        <ProviderFields key={provider} provider={provider} user={account?.user} isKnown={provider === storedProvider} />
      ) : (
        <ServerFields key={protocol} protocol={protocol} account={account} />
      )}
    </>
  )
}

const secret = { type: "password", autoComplete: "new-password" }

function ServerFields({ protocol, account }: { protocol: Account["protocol"]; account: Account | undefined }) {
  const text = useText(accountText)
  const [security, setSecurity] = useState(account?.security ?? (protocol === "imap" ? "tls" : "starttls"))
  return (
    <>
      <Field
        label={text.host}
        name="host"
        required
        pattern="\s*[\w.:\-]+\s*"
        placeholder={`${protocol}.example.com`}
        defaultValue={account?.host}
      />
      <div className="row">
        <SelectField
          label={text.security}
          name="security"
          value={security}
          options={optionsOf(securities, text.securities)}
          onChange={({ target }) => setSecurity(oneOf(securities, target.value) ?? "tls")}
        />
        <Field
          label={text.port}
          name="port"
          type="number"
          min={1}
          max={65_535}
          placeholder={String(usualPorts[protocol][security])}
          defaultValue={account?.port}
        />
      </div>
      <div className="row">
        <Field label={text.user} name="user" required={protocol === "imap"} defaultValue={account?.user ?? ""} />
        <Field
          label={text.password}
          name="password"
          required={protocol === "imap" && !account}
          placeholder={account?.user ? text.unchanged : undefined}
          {...secret}
        />
      </div>
    </>
  )
}

interface ProviderProps {
  readonly provider: Provider
  readonly user: string | null | undefined
  /** The account has an application at this provider already, so it only has to sign in again. */
  readonly isKnown: boolean
}

function ProviderFields({ provider, user, isKnown }: ProviderProps) {
  const text = useText(accountText)
  const placeholder = isKnown ? text.unchanged : undefined
  return (
    <>
      <Field label={text.address} name="user" type="email" required defaultValue={user ?? ""} />
      <Fieldset legend={text.application} hint={text.register[provider]}>
        <Code>{redirectUri}</Code>
        {!isSecureContext && <Notice tone="warn" title={text.needsHttps} />}
        <div className="row">
          <Field label={text.clientId} name="clientId" required={!isKnown} placeholder={placeholder} />
          <Field label={text.clientSecret} name="clientSecret" placeholder={placeholder} {...secret} />
        </div>
        {provider === "microsoft" && <Field label={text.directory} name="directory" placeholder={placeholder} />}
      </Fieldset>
      {provider === "gmail" && <Notice tone="warn" title={text.googleTesting} />}
      <p className="muted small">{text.thenSignIn}</p>
    </>
  )
}
