package io.stampede.monitor.endpoint;

import io.stampede.monitor.endpoint.SurveyQuestion.Viewer;
import java.util.Set;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.Show;

/** This node's {@code show-keys} and {@code roles}, applied to its own users and to those of other nodes. */
public record KeyVisibility(Show show, Set<String> roles) {

    /** A user of another node sees no keys here unless they also see them there. */
    boolean showsTo(Viewer viewer) {
        return viewer.seesKeys() && show.isShown(viewer, roles);
    }

    Viewer viewerOf(SecurityContext user) {
        if (!show.isShown(user, roles)) {
            return Viewer.NOBODY;
        }
        return new Viewer(
                true,
                user.getPrincipal() != null,
                roles.stream()
                        .filter(role -> Show.WHEN_AUTHORIZED.isShown(user, Set.of(role)))
                        .sorted()
                        .toList());
    }
}
