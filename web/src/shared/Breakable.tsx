/** A name that may go on to another line after each of its parts. */
export function Breakable({ name }: { name: string }) {
  return name.split(/(?<=[_.:/])/).flatMap((part, index) => [part, <wbr key={index} />]);
}
