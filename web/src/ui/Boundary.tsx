import { Component, Suspense, type ReactNode } from "react";
import { Failure, Loading } from "./States";

const BROKEN = new Error("The server may be out of reach, or Turnkeep has been updated. Nothing is lost.");

/** Keeps a part that is still loading, or cannot be drawn, from taking the page with it. */
export class Boundary extends Component<{ fallback?: ReactNode; children: ReactNode }> {
  override state = { hasFailed: false };

  static getDerivedStateFromError() {
    return { hasFailed: true };
  }

  override render() {
    const { fallback, children } = this.props;
    if (this.state.hasFailed) return fallback ?? <Failure error={BROKEN} retry={() => location.reload()} />;
    return <Suspense fallback={fallback ?? <Loading />}>{children}</Suspense>;
  }
}
