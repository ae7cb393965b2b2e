package io.stampede.autoconfigure;

import io.stampede.KeyScope;
import io.stampede.actuate.Inspector;
import io.stampede.engine.Caches;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;

/** Declares the {@link Inspector}, which the endpoint and the dashboard page share. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(StampedeEndpointProperties.class)
class InspectorConfiguration {

    /** Never lazy, because it must start to record its history before the first request asks for that. */
    @Bean
    @Lazy(false)
    Inspector stampedeInspector(Caches caches, ListableBeanFactory beans, StampedeEndpointProperties properties) {
        boolean tenants = beans.getBeanNamesForType(KeyScope.class, true, false).length > 0;
        return new Inspector(caches, tenants, user -> properties.showKeys().isShown(user, properties.roles()));
    }
}
