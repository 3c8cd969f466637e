import { catalog, counted, plural } from "../../../i18n/catalog.ts"

export const labelsTitle = catalog("Labels", "Címkék")

export const labelText = catalog(
  {
    subtitle: "Rules that label invoices by their partner, or by the text of a line.",
    label: "Label",
    partner: "Partner",
    text: "Text in a line",
    partnerField: "Partner: a tax number, or part of a name",
    add: "Add a rule",
    addHint:
      "Give a partner, a text or both. With both, both have to match. The rule also labels the invoices that are stored already.",
    added: "The rule is added.",
    removeRule: (label: string) => `Remove the rule: ${label}`,
    removeWarning: "Invoices lose the label, unless another rule gives it too.",
    removed: "The rule is removed.",
    relabelled: (count: number) => `The labels of ${plural(count, "invoice")} changed.`,
    queued: "The stored invoices are being relabelled in the background.",
    empty: "No label rules yet",
    emptyHint: "A rule can label, say, every invoice from your electricity supplier as utilities.",
  },
  {
    subtitle: "Szabályok, amelyek a partner vagy egy tétel szövege alapján címkézik a számlákat.",
    label: "Címke",
    partner: "Partner",
    text: "Szöveg egy tételben",
    partnerField: "Partner: adószám vagy a név egy része",
    add: "Új szabály",
    addHint:
      "Adjon meg partnert, szöveget vagy mindkettőt. Ha mindkettőt megadja, mindkettőnek egyeznie kell. A szabály a már letöltött számlákra is érvényes.",
    added: "A szabály elmentve.",
    removeRule: (label) => `Szabály törlése: ${label}`,
    removeWarning: "A számlákról lekerül a címke, hacsak másik szabály is nem adja.",
    removed: "A szabály törölve.",
    relabelled: (count) => `${counted(count, "számla")} címkéi változtak.`,
    queued: "A letöltött számlák átcímkézése a háttérben fut.",
    empty: "Még nincs címkeszabály",
    emptyHint: "Egy szabály például az áramszolgáltató minden számlájára ráteheti a „rezsi” címkét.",
  },
)
