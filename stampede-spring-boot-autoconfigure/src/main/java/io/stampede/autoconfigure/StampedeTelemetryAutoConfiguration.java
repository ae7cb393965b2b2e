package io.stampede.autoconfigure;

import io.micrometer.observation.ObservationRegistry;
import io.stampede.core.cache.Caches;
import io.stampede.monitor.changes.RefreshChecker;
import io.stampede.monitor.metrics.MeteredTelemetry;
import io.stampede.monitor.metrics.ObservedTelemetry;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Sets up observations and, with Micrometer's core, meters. Registries are looked for once all beans exist. */
@AutoConfiguration(after = StampedeAutoConfiguration.class)
@ConditionalOnBean(Caches.class)
@ConditionalOnClass(ObservationRegistry.class)
public class StampedeTelemetryAutoConfiguration {

    @Bean
    ObservedTelemetry stampedeObservations(ObjectProvider<ObservationRegistry> registry) {
        return new ObservedTelemetry(() -> registry.getIfUnique(() -> ObservationRegistry.NOOP));
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "io.micrometer.core.instrument.MeterRegistry")
    static class MeterConfiguration {

        @Bean
        MeteredTelemetry stampedeMeters(RefreshChecker checker) {
            return new MeteredTelemetry(checker);
        }
    }
}
