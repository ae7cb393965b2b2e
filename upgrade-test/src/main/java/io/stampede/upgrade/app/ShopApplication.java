package io.stampede.upgrade.app;

import io.stampede.KeyScope;
import java.util.function.Supplier;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;

@SpringBootApplication
public class ShopApplication {

    private static final ThreadLocal<String> TENANT = new ThreadLocal<>();

    @Bean
    KeyScope tenant() {
        return TENANT::get;
    }

    public static <T> T asTenant(String tenant, Supplier<T> work) {
        TENANT.set(tenant);
        try {
            return work.get();
        } finally {
            TENANT.remove();
        }
    }
}
