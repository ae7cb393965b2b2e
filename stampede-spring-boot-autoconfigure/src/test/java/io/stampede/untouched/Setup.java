package io.stampede.untouched;

import io.stampede.autoconfigure.StampedeAutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** The applications that must agree on everything that is not cached by Stampede. */
enum Setup {
    PLAIN_SPRING,
    STARTER_ONLY,
    WITH_A_CACHE;

    static final String CACHE = "values";

    ApplicationContextRunner runner() {
        return switch (this) {
            case PLAIN_SPRING -> new ApplicationContextRunner();
            case STARTER_ONLY ->
                PLAIN_SPRING.runner().withConfiguration(AutoConfigurations.of(StampedeAutoConfiguration.class));
            case WITH_A_CACHE ->
                STARTER_ONLY
                        .runner()
                        .withPropertyValues(
                                "stampede.caches." + CACHE + ".programmatic=true", "stampede.defaults.ttl=1h");
        };
    }
}
