package io.stampede.autoconfigure;

import io.stampede.core.cache.Caches;
import io.stampede.monitor.endpoint.DashboardEndpoint;
import io.stampede.monitor.endpoint.DeleteRequestValidator;
import io.stampede.monitor.endpoint.FleetReporter;
import io.stampede.monitor.endpoint.NodeReporter;
import io.stampede.monitor.endpoint.StampedeEndpoint;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.autoconfigure.endpoint.expose.EndpointExposure;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

/** Sets up the Actuator endpoint and the dashboard page, each only if it is exposed over the web. */
@AutoConfiguration(after = StampedeAutoConfiguration.class)
@ConditionalOnBean(Caches.class)
@ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
public class StampedeEndpointAutoConfiguration {

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnAvailableEndpoint(endpoint = StampedeEndpoint.class, exposure = EndpointExposure.WEB)
    @Import(ReporterConfiguration.class)
    static class EndpointConfiguration {

        @Bean
        StampedeEndpoint stampedeEndpoint(NodeReporter reporter, FleetReporter fleet) {
            return new StampedeEndpoint(reporter, fleet);
        }

        @Bean
        DeleteRequestValidator stampedeDeleteRequestValidator() {
            return new DeleteRequestValidator();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnAvailableEndpoint(endpoint = DashboardEndpoint.class, exposure = EndpointExposure.WEB)
    @Import(ReporterConfiguration.class)
    static class DashboardConfiguration {

        @Bean
        DashboardEndpoint stampedeDashboardEndpoint(FleetReporter fleet) {
            return new DashboardEndpoint(fleet);
        }
    }
}
