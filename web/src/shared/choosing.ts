/** How a list is searched by typing, so that Enter picks what was typed. */

import { defaultOptionsFilter } from "@mantine/core";

/** The whole name comes first, or Enter after `ID` might pick `ORDER_ID`. */
const filter: typeof defaultOptionsFilter = ({ options, search, limit }) => {
  const typed = search.trim().toLowerCase();
  const isTyped = (option: (typeof options)[number]) =>
    Number("label" in option && option.label.toLowerCase() === typed);
  const ordered = options.toSorted((a, b) => isTyped(b) - isTyped(a));
  return defaultOptionsFilter({ options: ordered, search, limit });
};

export const CHOOSING = { filter, selectFirstOptionOnChange: true };
