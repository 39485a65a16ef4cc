import { Route, Switch } from "wouter";
import { BasePage } from "./BasePage";
import { Bases } from "./Bases";

export default function Knowledge() {
  return (
    <Switch>
      <Route path="/:id">{({ id }) => <BasePage key={id} id={id} />}</Route>
      <Route component={Bases} />
    </Switch>
  );
}
