/** Choosing a role, a reasoning effort or a model. */

import { useQuery } from "@tanstack/react-query";
import type { Schemas } from "@turnkeep/client";
import { useState } from "react";
import { models } from "../api/queries";
import { outranks, ROLES, rolesUpTo, type Role } from "../api/rights";
import { Text, VERBATIM, type Control } from "../forms/controls";
import parts from "../forms/parts.module.css";
import { Select } from "../ui/Field";

export function RolePicker({
  highest,
  value,
  onValue,
  ...rest
}: Control<"select", Role> & { highest: Role }) {
  return (
    <Select value={value} onChange={({ target }) => onValue(target.value as Role)} {...rest}>
      {rolesUpTo(outranks(value, highest) ? value : highest).map((role) => (
        <option key={role} value={role}>
          {ROLES[role]}
        </option>
      ))}
    </Select>
  );
}

type Effort = NonNullable<Schemas["Agent"]["reasoning_effort"]>;

const EFFORTS: Record<Effort, string> = {
  none: "None",
  minimal: "Minimal",
  low: "Low",
  medium: "Medium",
  high: "High",
  xhigh: "Extra high",
};

export function EffortPicker({ value, onValue, ...rest }: Control<"select", Effort | null>) {
  return (
    <Select
      value={value ?? ""}
      onChange={({ target }) => onValue((target.value as Effort) || null)}
      {...rest}
    >
      <option value="">The model’s default</option>
      {Object.entries(EFFORTS).map(([effort, label]) => (
        <option key={effort} value={effort}>
          {label}
        </option>
      ))}
    </Select>
  );
}

// No model's name has a space at its start.
const TYPED = " typed";

interface ModelProps extends Control<"select", string | null> {
  /** The label for choosing none. */
  none?: string;
  withoutProfiles?: boolean;
}

export function ModelPicker({ value, onValue, none, withoutProfiles, ...rest }: ModelProps) {
  const [isTyping, setTyping] = useState(false);
  const offered = (useQuery(models).data ?? []).filter((each) => !(withoutProfiles && each.profile));
  const names = new Set([...(value && !isTyping ? [value] : []), ...offered.map((each) => each.id)]);
  const order = (name: string) => offered.findIndex((each) => each.id === name);

  return (
    <div className={parts.stack}>
      <Select
        value={isTyping ? TYPED : (value ?? "")}
        onChange={({ target }) => {
          setTyping(target.value === TYPED);
          onValue(target.value === TYPED ? null : target.value || null);
        }}
        {...rest}
      >
        {(none || !value) && <option value="">{none ?? "Choose a model"}</option>}
        {[...names]
          .sort((one, other) => order(one) - order(other))
          .map((name) => (
            <option key={name}>{name}</option>
          ))}
        <option value={TYPED}>Type a name…</option>
      </Select>
      {isTyping && (
        <Text
          {...VERBATIM}
          required
          aria-label="The model’s name"
          placeholder="provider:name"
          value={value ?? ""}
          onValue={(name) => onValue(name.trim() || null)}
        />
      )}
    </div>
  );
}
