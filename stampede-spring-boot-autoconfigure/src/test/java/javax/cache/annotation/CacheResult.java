package javax.cache.annotation;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** Stands for JSR-107's annotation, which Stampede finds by name. The real jar would turn on JCache in every test. */
@Retention(RetentionPolicy.RUNTIME)
public @interface CacheResult {
    String cacheName() default "";
}
