import { Button, Group, Stack, Text, TextInput } from "@mantine/core";
import { modals } from "@mantine/modals";
import { useMutation } from "@tanstack/react-query";
import { useState, type MouseEvent, type ReactNode } from "react";
import { Failure } from "./States";

interface DialogFormProps {
  /** The main button's text. */
  action: string;
  /** The dialog closes when this succeeds, and shows its error when it fails. */
  onSubmit: () => unknown;
  /** For a dialog that goes on to show something else. */
  staysOpen?: boolean;
  danger?: boolean;
  disabled?: boolean;
  children?: ReactNode;
}

/** A field may grow when it is left, and move a button from under the pointer in mid-click. */
const focusOnRelease = {
  onMouseDown: (event: MouseEvent) => event.preventDefault(),
  onMouseUp: (event: MouseEvent<HTMLElement>) => event.currentTarget.focus(),
};

/** The body of a dialog opened with `modals.open`. */
export function DialogForm(props: DialogFormProps) {
  const { action, onSubmit, staysOpen, danger, disabled, children } = props;
  const submit = useMutation({ mutationFn: async () => onSubmit(), meta: { quiet: true } });
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        submit.mutate(undefined, { onSuccess: () => staysOpen || modals.closeAll() });
      }}
    >
      <Stack gap="sm">
        {children}
        {submit.error && <Failure error={submit.error} />}
        <Group justify="flex-end" gap="xs" mt={4}>
          <Button variant="default" onClick={() => modals.closeAll()} {...focusOnRelease}>
            Cancel
          </Button>
          <Button
            type="submit"
            color={danger ? "red" : undefined}
            loading={submit.isPending}
            disabled={disabled}
            data-autofocus
            {...focusOnRelease}
          >
            {action}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}

interface Question {
  title: string;
  label: string;
  action: string;
  description?: string;
  initial?: string;
  optional?: boolean;
  onSubmit: (text: string) => unknown;
}

function TextForm({ label, action, description, initial = "", optional, onSubmit }: Question) {
  const [text, setText] = useState(initial);
  const blank = !optional && !text.trim();
  return (
    <DialogForm action={action} disabled={blank} onSubmit={() => onSubmit(text.trim())}>
      <TextInput
        label={label}
        description={description}
        value={text}
        onChange={(event) => setText(event.target.value)}
        onFocus={(event) => event.target.select()}
        data-autofocus
      />
    </DialogForm>
  );
}

export function askText(question: Question) {
  modals.open({ title: question.title, children: <TextForm {...question} /> });
}

/** Asks before something that cannot be undone. */
export function askFirst(title: string, text: string, action: string, onSubmit: () => unknown) {
  modals.open({
    title,
    children: (
      <DialogForm action={action} onSubmit={onSubmit} danger>
        <Text>{text}</Text>
      </DialogForm>
    ),
  });
}
