package io.stampede.monitor.endpoint;

import static org.assertj.core.api.Assertions.assertThat;

import java.security.Principal;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.Show;

class KeyVisibilityTest {

    private record User(String role) implements SecurityContext {

        @Override
        public Principal getPrincipal() {
            return role == null ? null : () -> "ann";
        }

        @Override
        public boolean isUserInRole(String asked) {
            return asked.equals(role);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "   , ALWAYS,             , ALWAYS,               , true",
        "   , ALWAYS,             , WHEN_AUTHORIZED,      , false",
        "OPS, ALWAYS,             , WHEN_AUTHORIZED,      , true",
        "OPS, NEVER,              , ALWAYS,               , false",
        "OPS, ALWAYS,             , NEVER,                , false",
        "OPS, WHEN_AUTHORIZED, OPS, WHEN_AUTHORIZED, OPS  , true",
        "OPS, WHEN_AUTHORIZED, OPS, WHEN_AUTHORIZED, ADMIN, false",
        "DEV, WHEN_AUTHORIZED, OPS, ALWAYS,               , false"
    })
    void anotherNodesKeysShowOnlyIfBothNodesAllowIt(
            String role, Show asking, String askingRole, Show answering, String answeringRole, boolean shown) {
        SurveyQuestion.Viewer remote = visibility(asking, askingRole).viewerOf(new User(role));

        assertThat(visibility(answering, answeringRole).showsTo(remote)).isEqualTo(shown);
    }

    private static KeyVisibility visibility(Show show, String role) {
        return new KeyVisibility(show, role == null ? Set.of() : Set.of(role));
    }
}
