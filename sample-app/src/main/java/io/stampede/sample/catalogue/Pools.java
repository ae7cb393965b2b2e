package io.stampede.sample.catalogue;

import com.zaxxer.hikari.HikariDataSource;
import javax.sql.DataSource;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.jdbc.autoconfigure.DataSourceProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Each catalogue has an equal pool of its own on the one database, so that a herd on one cannot starve the other. */
@Configuration(proxyBeanMethods = false)
class Pools {

    @Bean
    ProductTable stampedeTable(DataSource pool) {
        return new ProductTable(pool);
    }

    @Bean
    ProductTable cacheableTable(@Qualifier("secondPool") DataSource pool) {
        return new ProductTable(pool);
    }

    @Bean(defaultCandidate = false)
    @ConfigurationProperties("spring.datasource.hikari")
    HikariDataSource secondPool(DataSourceProperties properties) {
        return properties
                .initializeDataSourceBuilder()
                .type(HikariDataSource.class)
                .build();
    }
}
