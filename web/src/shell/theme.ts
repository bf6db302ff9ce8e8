import { createTheme } from "@mantine/core";
import { CHOOSING } from "../shared/choosing";

const dense = Object.fromEntries(
  [
    "Autocomplete",
    "Checkbox",
    "FileInput",
    "Input",
    "InputWrapper",
    "NativeSelect",
    "NumberInput",
    "Pagination",
    "PasswordInput",
    "Radio",
    "SegmentedControl",
    "Switch",
    "TagsInput",
    "Textarea",
    "TextInput",
  ].map((name) => [name, { defaultProps: { size: "xs" } }]),
);

export const theme = createTheme({
  primaryColor: "blue",
  primaryShade: { light: 7, dark: 6 },
  colors: {
    // prettier-ignore
    blue: ["#eef4fe", "#dae6fb", "#b4ccf5", "#8ab0f0", "#6698eb", "#4b86e6", "#3573dc", "#2563c9", "#1d54ae", "#174591"],
    // prettier-ignore
    dark: ["#dfe3ea", "#bcc3cf", "#98a1b0", "#6d7686", "#3a414e", "#2f3540", "#262b34", "#1d2128", "#16191f", "#101217"],
  },
  fontFamily: "'Inter Variable', system-ui, sans-serif",
  fontSizes: { xs: "0.78rem", sm: "0.8125rem", md: "0.8125rem", lg: "0.9375rem", xl: "1.125rem" },
  headings: {
    fontWeight: "600",
    sizes: {
      h1: { fontSize: "1.25rem" },
      h2: { fontSize: "1rem" },
      h3: { fontSize: "0.875rem" },
      h4: { fontSize: "0.8125rem" },
    },
  },
  defaultRadius: "sm",
  cursorType: "pointer",
  respectReducedMotion: true,
  components: {
    ...dense,
    Select: { defaultProps: { size: "xs", ...CHOOSING } },
    MultiSelect: { defaultProps: { size: "xs", ...CHOOSING } },
    Button: { defaultProps: { size: "xs", fw: 500 } },
    ActionIcon: { defaultProps: { variant: "subtle", color: "gray" } },
    Alert: { defaultProps: { p: "xs" } },
    Badge: { defaultProps: { variant: "light", radius: "sm", size: "sm", tt: "none", fw: 600 } },
    Combobox: { defaultProps: { keepMounted: false } },
    Menu: { defaultProps: { shadow: "md", transitionProps: { duration: 0 } } },
    Modal: {
      defaultProps: {
        transitionProps: { duration: 0 },
        overlayProps: { backgroundOpacity: 0.35 },
        closeButtonProps: { "aria-label": "Close" },
      },
      styles: {
        title: { fontWeight: 600, fontSize: "0.9375rem" },
        content: { border: "1px solid var(--line)" },
      },
    },
    Table: { defaultProps: { verticalSpacing: 5, fz: "sm" } },
    Tooltip: {
      defaultProps: {
        openDelay: 350,
        fz: "xs",
        multiline: true,
        maw: 420,
        events: { hover: true, focus: true, touch: false },
      },
    },
  },
});
