import { api, body } from "../api/client";
import { askText } from "../shared/dialogs";
import { tell } from "../shared/notices";
import { consoleUrl, titleOf } from "../shared/project";
import { VERSIONS } from "../shared/versions";
import type { Place } from "../shell/files";
import { save } from "./actions";
import type { Editor } from "./editor";

async function checkIn(editor: Editor, message: string) {
  await save(editor);
  const params = { path: { project: editor.project }, query: { path: editor.path } };
  return body(api.POST(VERSIONS, { params, body: { message } }));
}

export function askToCheckIn(editor: Editor) {
  askText({
    title: `Check in ${titleOf(editor.path)}`,
    label: "Message",
    description: "Say what changed. Jobs run checked-in versions, never the draft.",
    action: "Check in",
    async onSubmit(message) {
      const { number, ...version } = await checkIn(editor, message);
      const isNew = version.message === message;
      tell(
        isNew ? `Checked in as version ${number}.` : `Nothing has changed since version ${number}.`,
      );
    },
  });
}

export function askForJob(editor: Editor, { user, navigate }: Place) {
  const { project, path } = editor;
  const params = { path: { project } };
  askText({
    title: `Make a job of ${titleOf(path)}`,
    label: "Job name",
    description:
      "The job runs this version, with your values and credentials, on demand or on a schedule. Changes are checked in first.",
    action: "Make the job",
    initial: titleOf(path),
    async onSubmit(name) {
      await checkIn(editor, `For job ${name}`);
      const { parameters, environment, engine } = editor.work;
      const own = await body(api.GET("/api/projects/{project}/personal", { params }));
      const credentials = own.some(({ kinds }) => kinds.length) ? user : undefined;
      const job = {
        name,
        flow: path,
        parameters,
        environment: environment ?? undefined,
        engine,
        credentials,
      };
      await api.POST("/api/projects/{project}/jobs", { params, body: job });
      navigate(consoleUrl(project, "jobs", name));
    },
  });
}
