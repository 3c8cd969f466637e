import { Monitor, Moon, Sun } from "lucide-react"
import { useText } from "../i18n/catalog.ts"
import { locale, theme } from "../lib/preferences.ts"
import { useStore } from "../lib/store.ts"
import { Segments } from "../ui/button.tsx"
import { shellText } from "./text.ts"

export function Appearance() {
  const text = useText(shellText)
  return (
    <div className="row spread">
      <Segments
        label={text.language}
        value={useStore(locale)}
        onChange={locale.set}
        options={[
          { value: "en", label: "EN" },
          { value: "hu", label: "HU" },
        ]}
      />
      <Segments
        label={text.theme}
        value={useStore(theme)}
        onChange={theme.set}
        options={[
          { value: "system", label: text.system, icon: Monitor },
          { value: "light", label: text.light, icon: Sun },
          { value: "dark", label: text.dark, icon: Moon },
        ]}
      />
    </div>
  )
}
