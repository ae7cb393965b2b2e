package io.stampede.autoconfigure;

import io.stampede.Stampede;
import io.stampede.spring.cache.DisabledStampede;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;

/** Sets Stampede up. Redis is looked for once all beans are defined, so no order among auto-configurations matters. */
@AutoConfiguration
@Import({
    InternalBeans.class,
    CachingConfiguration.class,
    JpaConfiguration.class,
    JdbcConfiguration.class,
    ApplicationUsage.class,
    CaffeineSpecCheck.class
})
public class StampedeAutoConfiguration {

    @Bean
    @ConditionalOnMissingBean
    Stampede disabledStampede() {
        return new DisabledStampede();
    }
}
