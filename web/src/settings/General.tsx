import { useMutation, useQuery } from "@tanstack/react-query";
import { api, body } from "../api/client";
import { cache, me } from "../api/queries";
import { Select } from "../ui/Field";
import { useStore } from "../ui/stored";
import { theme } from "../ui/theme";
import { tell } from "../ui/toasts";
import { Segments } from "./controls";
import { Section, Setting, SettingList } from "./layout";
import { Secrets } from "./Secrets";

const THEMES = { system: "System", light: "Light", dark: "Dark" };
const OWN_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

export function General() {
  const user = useQuery(me).data;
  const chosen = useStore(theme);
  const setZone = useMutation({
    mutationFn: (timezone: string | null) => body(api.PATCH("/me", { body: { timezone } })),
    scope: { id: "timezone" },
    onSuccess: (saved) => {
      cache.setQueryData(me.queryKey, saved);
      tell("Time zone saved.");
    },
  });
  const zone = setZone.isPending ? setZone.variables : user?.timezone;
  const zones = new Set([OWN_ZONE, zone ?? "UTC", "UTC", ...Intl.supportedValuesOf("timeZone")]);

  return (
    <>
      <Section
        title="General"
        about={user && `You are signed in as ${user.name}, with the role ${user.role}.`}
      >
        <SettingList>
          <Setting label="Theme" hint="For this browser.">
            {() => (
              <Segments label="Theme" options={THEMES} value={chosen} onValue={(next) => theme.set(next)} />
            )}
          </Setting>
          <Setting label="Time zone" hint="Agents tell the time in it.">
            {(labelled) => (
              <Select
                {...labelled}
                value={zone ?? ""}
                onChange={({ target }) => setZone.mutate(target.value || null)}
              >
                <option value="">Not set</option>
                <option value={OWN_ZONE}>{OWN_ZONE.replaceAll("_", " ")} (this device)</option>
                {[...zones]
                  .slice(1)
                  .sort()
                  .map((each) => (
                    <option key={each} value={each}>
                      {each.replaceAll("_", " ")}
                    </option>
                  ))}
              </Select>
            )}
          </Setting>
        </SettingList>
      </Section>
      <Secrets />
    </>
  );
}
