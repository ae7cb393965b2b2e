package io.stampede.autoconfigure;

import io.stampede.KeyScope;
import io.stampede.core.cache.Caches;
import io.stampede.monitor.endpoint.FleetInspector;
import io.stampede.monitor.endpoint.Inspector;
import io.stampede.monitor.endpoint.KeyVisibility;
import io.stampede.spring.adopt.Adoption;
import io.stampede.spring.context.LazyBean;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;

/** Declares the {@link Inspector} and the {@link FleetInspector}, which the endpoint and the dashboard page share. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(StampedeEndpointProperties.class)
class InspectorConfiguration {

    /** Never lazy, because it must start to record its history before the first request asks for that. */
    @Bean
    @Lazy(false)
    Inspector stampedeInspector(
            Caches caches,
            ListableBeanFactory beans,
            StampedeEndpointProperties properties,
            ObjectProvider<SharedBackend> redis,
            Adoption adoption) {
        boolean tenants = beans.getBeanNamesForType(KeyScope.class, true, false).length > 0;
        SharedBackend shared = redis.getIfAvailable();
        return new Inspector(
                caches,
                tenants,
                new KeyVisibility(properties.showKeys(), properties.roles()),
                () -> shared == null ? null : shared.peers(),
                new LazyBean<>(new OtherCaches(adoption)::list));
    }

    /** Never lazy, because other nodes may ask before any request has come to this one. */
    @Bean
    @Lazy(false)
    FleetInspector stampedeFleetInspector(Inspector inspector, ObjectProvider<SharedBackend> redis) {
        FleetInspector fleet = new FleetInspector(inspector);
        redis.ifAvailable(shared -> shared.answerWith(fleet::answer));
        return fleet;
    }
}
