package io.stampede.autoconfigure;

import io.stampede.Stampede;
import io.stampede.spring.cache.DisabledStampede;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;

/**
 * For Spring Boot's test slices, in which nothing is cached but a bean may still inject {@link Stampede}. Each slice
 * finds it through an imports file that is named after the slice's annotation.
 */
@AutoConfiguration(after = StampedeAutoConfiguration.class)
public class StampedeSliceAutoConfiguration {

    @Bean
    @ConditionalOnMissingBean
    Stampede sliceStampede() {
        return new DisabledStampede();
    }
}
