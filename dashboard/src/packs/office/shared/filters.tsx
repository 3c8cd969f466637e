import { rarely, slowly, useLive } from "../../../api/live.ts"
import { useText } from "../../../i18n/catalog.ts"
import { useAddress } from "../../../lib/address.ts"
import { type Choice, SelectFilter } from "../../../ui/choices.tsx"
import { officeText } from "./text.ts"

export const useGroups = () => useLive("GET /company-groups", {}, slowly).data ?? []

/** Left out in an office that has no groups. */
export function GroupFilter() {
  const text = useText(officeText)
  const options = useGroups().map(({ name, companies }) => ({ value: name, label: `${name} (${companies})` }))
  const isSet = useAddress().query.group !== undefined
  return (
    (isSet || options.length > 0) && (
      <SelectFilter name="group" label={text.group} all={text.allGroups} options={options} />
    )
  )
}

/** Every company that the reader may see, by name, for choosing among them. */
export function useCompanyChoices(): readonly Choice[] {
  const companies = useLive("GET /company-names", {}, rarely).data ?? []
  return companies.map(({ id, name }) => ({ value: id, label: name }))
}

export function CompanyFilter() {
  const text = useText(officeText)
  return <SelectFilter name="company" label={text.company} all={text.allCompanies} options={useCompanyChoices()} />
}
