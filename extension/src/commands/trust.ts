import { tell } from "../messages";
import { placeOf } from "../sidecar";
import { type Commands, type Parts, repositoryFor } from "../target";

export function trustCommands({ sidecar, review, notices }: Parts): Commands {
  return {
    async trust(target) {
      const workspace = target ? sidecar.find(target.workspace) : sidecar.current;
      const place = workspace ? placeOf(workspace) : await repositoryFor(sidecar, target);
      if (!place) return;
      const current = await sidecar.call("trust/review", { place });
      const isHeld = workspace?.setup?.status === "held";
      if (!current.pending) {
        tell(`${current.repository} is trusted, and nothing is held here.`);
        return;
      }
      const accept = isHeld ? "Trust and Run Setup" : "Trust";
      if (workspace) notices.follow(workspace);
      await review.ask(place, current, { accept });
    },

    async rejectOverrides(target) {
      const place = await repositoryFor(sidecar, target);
      if (place) await sidecar.call("trust/reject", { place });
    },

    async revokeTrust(target) {
      const place = await repositoryFor(sidecar, target);
      if (place) await sidecar.call("trust/revoke", { place });
    },
  };
}
