import { useMutation } from "@tanstack/react-query";
import { api, body } from "../api/client";
import { cache, me } from "../api/queries";
import { allows, useMe } from "../api/rights";
import { Segments } from "../forms/controls";
import { Section, Setting, SettingList } from "../forms/layout";
import { Select } from "../ui/Field";
import { DEVICE_ZONE } from "../ui/format";
import { useStore } from "../ui/stored";
import { theme } from "../ui/theme";
import { tell } from "../ui/toasts";
import { Password } from "./Password";
import { Secrets } from "./Secrets";

const THEMES = { system: "System", light: "Light", dark: "Dark" };

export function General() {
  const user = useMe();
  const chosen = useStore(theme);
  const setZone = useMutation({
    mutationFn: (timezone: string | null) => body(api.PATCH("/me", { body: { timezone } })),
    scope: { id: "timezone" },
    onSuccess: (saved) => {
      cache.setQueryData(me.queryKey, saved);
      tell("Time zone saved.");
    },
  });
  const zone = setZone.isPending ? setZone.variables : user.timezone;
  const zones = new Set([DEVICE_ZONE, zone ?? "UTC", "UTC", ...Intl.supportedValuesOf("timeZone")]);
  const limits = user.scopes ? ` Your key has only these scopes: ${user.scopes.join(", ")}.` : "";

  return (
    <>
      <Section
        title="General"
        about={`You are signed in as ${user.name} of the tenant ${user.tenant}, with the role ${user.role}.${limits}`}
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
                disabled={!allows(user, "chat")}
                value={zone ?? ""}
                onChange={({ target }) => setZone.mutate(target.value || null)}
              >
                <option value="">Not set</option>
                <option value={DEVICE_ZONE}>{DEVICE_ZONE.replaceAll("_", " ")} (this device)</option>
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
          {!user.scopes && <Password />}
        </SettingList>
      </Section>
      {allows(user, "account") && <Secrets />}
    </>
  );
}
