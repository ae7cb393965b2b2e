package io.stampede.untouched;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.junit.AnalyzeClasses;
import com.tngtech.archunit.junit.ArchTest;
import com.tngtech.archunit.lang.ArchRule;

/**
 * The jar has its own Caffeine under another package name, but these tests run before it is renamed. Code that took the
 * application's Caffeine for ours would pass them, and fail in the jar. Such code must use reflection.
 */
@AnalyzeClasses(packages = "io.stampede", importOptions = ImportOption.DoNotIncludeTests.class)
class BundledCaffeineTest {

    @ArchTest
    static final ArchRule NO_CAFFEINE_TYPE_COMES_FROM_SPRING =
            noClasses().should().dependOnClassesThat().resideInAPackage("org.springframework.cache.caffeine..");

    @ArchTest
    static final ArchRule ONLY_OUR_OWN_STORE_READS_A_CAFFEINE_CACHES_SETTINGS = noClasses()
            .that()
            .resideOutsideOfPackage("io.stampede.core.local..")
            .should()
            .dependOnClassesThat()
            .haveNameMatching("com\\.github\\.benmanes\\.caffeine\\.cache\\.Policy.*");
}
