package checks;

import beast.base.core.BEASTInterface;
import beast.base.evolution.likelihood.GenericTreeLikelihood;
import beast.base.inference.CompoundDistribution;
import beast.base.parser.PartitionContext;
import beast.pkgmgmt.PackageManager;
import beastfx.app.inputeditor.BeautiDoc;
import beastfx.app.inputeditor.BeautiSubTemplate;
import java.io.File;
import java.util.List;
import java.util.function.Function;

/** Does what BEAUti's menus do to choose our clock and our tree prior, and saves the XML. */
public final class Clicks {
    private Clicks() {}

    @SuppressWarnings("unchecked")
    public static void main(String[] words) throws Exception {
        PackageManager.loadExternalJars();
        BeautiDoc doc = new BeautiDoc();
        doc.loadTemplate(doc.processTemplate(words[0]));
        doc.importNexus(new File(words[1]));
        doc.scrubAll(true, false);
        var data = (GenericTreeLikelihood) doc.pluginmap.get("treeLikelihood.gene");
        var priors = (List<BEASTInterface>) (List<?>)
                ((CompoundDistribution) doc.pluginmap.get("prior")).pDistributions.get();
        PartitionContext context = new PartitionContext("gene");
        Function<String, BeautiSubTemplate> menu = name -> doc.beautiConfig.subTemplates.stream()
                .filter(choice -> choice.getID().equals(name)).findFirst().orElseThrow();
        menu.apply("StemcrownRelaxedClock").createSubNet(context, data, data.branchRateModelInput, true);
        doc.scrubAll(true, false);
        int place = priors.indexOf(doc.pluginmap.get("YuleModel.t:gene"));
        menu.apply("StemcrownBirthDeath").createSubNet(context, priors, place, true);
        doc.scrubAll(true, false);
        doc.save(new File(words[2]));
        System.exit(0);
    }
}
