package io.stampede.monitor.endpoint;

import io.stampede.monitor.endpoint.Question.Viewer;
import java.security.Principal;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.Show;

/** This node's {@code show-keys} and {@code roles}, applied to its own users and to those of other nodes. */
public record KeyVisibility(Show show, Set<String> roles) {

    /** A user of another node. They see no keys here unless they also see them there. */
    private record RemoteUser(Viewer viewer) implements SecurityContext {

        @Override
        public @Nullable Principal getPrincipal() {
            return viewer.signedIn() ? () -> "user" : null;
        }

        @Override
        public boolean isUserInRole(String role) {
            return viewer.roles().contains(role);
        }
    }

    static SecurityContext userOf(Viewer viewer) {
        return new RemoteUser(viewer);
    }

    boolean showsTo(SecurityContext user) {
        return !(user instanceof RemoteUser remote && !remote.viewer.seesKeys()) && show.isShown(user, roles);
    }

    Viewer describe(SecurityContext user) {
        if (!showsTo(user)) {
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
