package io.stampede.upgrade;

import io.micrometer.core.instrument.MeterRegistry;
import io.stampede.Stampede;
import io.stampede.StampedeCache;
import io.stampede.upgrade.app.Catalogue;
import io.stampede.upgrade.app.Database;
import org.springframework.context.ApplicationContext;

/** The running application, as the lambdas that a test sends to a {@link Node} see it. */
record App(ApplicationContext context) {

    <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    Catalogue catalogue() {
        return bean(Catalogue.class);
    }

    Database database() {
        return bean(Database.class);
    }

    StampedeCache cache(String name) {
        return bean(Stampede.class).cache(name);
    }

    /** The value of one of Stampede's gauges or counters. */
    int meter(String name, String... tags) {
        return (int) bean(MeterRegistry.class)
                .get(name)
                .tags(tags)
                .meter()
                .measure()
                .iterator()
                .next()
                .getValue();
    }
}
