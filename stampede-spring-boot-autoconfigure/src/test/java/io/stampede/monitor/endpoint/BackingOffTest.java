package io.stampede.monitor.endpoint;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.autoconfigure.StampedeAutoConfiguration;
import io.stampede.autoconfigure.StampedeEndpointAutoConfiguration;
import io.stampede.autoconfigure.StampedeTelemetryAutoConfiguration;
import io.stampede.core.cache.Caches;
import io.stampede.core.cache.Telemetry;
import io.stampede.monitor.metrics.MeteredTelemetry;
import io.stampede.monitor.metrics.ObservedTelemetry;
import io.stampede.monitor.stats.DemandRecorder;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

class BackingOffTest {

    private final ApplicationContextRunner unexposed = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(
                    StampedeAutoConfiguration.class,
                    StampedeEndpointAutoConfiguration.class,
                    StampedeTelemetryAutoConfiguration.class));
    private final ApplicationContextRunner exposed =
            unexposed.withPropertyValues("management.endpoints.web.exposure.include=*");

    @Test
    void samplesNothingUnlessAnEndpointIsExposed() {
        unexposed.run(context -> assertThat(context)
                .doesNotHaveBean(NodeReporter.class)
                .doesNotHaveBean(DemandRecorder.class)
                .hasSingleBean(MeteredTelemetry.class));
        exposed.run(context -> assertThat(context).hasSingleBean(NodeReporter.class));
    }

    @Test
    void addsNothingWhenStampedeIsDisabled() {
        exposed.withPropertyValues("stampede.enabled=false")
                .run(context ->
                        assertThat(context).doesNotHaveBean(NodeReporter.class).doesNotHaveBean(Telemetry.class));
    }

    @Test
    void cachesAndObservesWithoutActuatorOrMeters() {
        exposed.withClassLoader(new FilteredClassLoader("org.springframework.boot.actuate", "io.micrometer.core"))
                .run(context -> assertThat(context)
                        .hasSingleBean(Caches.class)
                        .hasSingleBean(ObservedTelemetry.class)
                        .doesNotHaveBean(MeteredTelemetry.class)
                        .doesNotHaveBean(NodeReporter.class));
    }
}
