<!-- Simulated sequences, a free topology and an estimated birth rate, with BEAST's own operators. -->
<beast version="2.7" namespace="beast.base.core:beast.base.inference:beast.base.inference.parameter:beast.base.inference.operator:beast.base.evolution.alignment:beast.base.evolution.tree:beast.base.evolution.operator:beast.base.evolution.likelihood:beast.base.evolution.sitemodel:beast.base.evolution.substitutionmodel:beast.base.evolution.branchratemodel:stemcrown.beast">
  <data id="gene">
    <sequence taxon="Alvia" value="CACCGTTTAACGTTGGGAACTGAAGAAGTAAATGCAAATAGGCCAGGTGTGGATGTCCAGTTAACATCAA"/>
    <sequence taxon="Brona" value="CACCGTTTTACGTTCAGAACTGAAGAAGTACATGAGAAAAGGCCAGGTGTGGATGTCCAGTTAACATCAA"/>
    <sequence taxon="Cerix" value="CACCGTTTTACGTTCAGAACTGAAGAAGTACATCCAAAAAGGCCAGGTGTGGATGTCCAGTTAACATCAA"/>
    <sequence taxon="Dolma" value="CACCGTTTTACGTTCAGAACTGAAGAAGTACATCCAAAAAGGCCAGGTGTGGATGTCCAGTTAAAATCAA"/>
    <sequence taxon="Galor" value="CACCGTTTAACGTTGGGAACTGAAGAAGTAGATCCAAAGCGACCAGGTGTGAATGTCCAGTTAACATCTA"/>
    <sequence taxon="Lumia" value="CACCGTTAAACGTTCGGAACTGAAGAAGTACATCCAAAGTGGCCAGGTGTGGATGTCTAGTTAACGTCAA"/>
  </data>

  <run spec="MCMC" chainLength="300000">
    <state>
      <stateNode id="tree" spec="TreeParser" taxa="@gene" IsLabelledNewick="true"
                 newick="((Alvia:3,(Brona:2,(Cerix:1,Dolma:1):1):1):1,(Galor:1,Lumia:1):3);"/>
      <stateNode id="birth" spec="RealParameter" value="0.05" lower="0"/>
    </state>
    <init spec="ExactStart" prior="@prior"/>

    <distribution id="posterior" spec="CompoundDistribution">
      <distribution id="prior" spec="CalibratedBirthDeath" tree="@tree" birth="@birth" death="0.02">
        <calibration spec="Calibration" min="11" max="16">
          <taxonset spec="TaxonSet"><taxon id="Brona" spec="Taxon"/><taxon id="Dolma" spec="Taxon"/></taxonset>
        </calibration>
        <calibration spec="Calibration" min="45" max="80"/>
      </distribution>
      <distribution spec="beast.base.inference.distribution.Prior" x="@birth">
        <distr spec="beast.base.inference.distribution.LogNormalDistributionModel" M="-3" S="0.5"/>
      </distribution>
      <!-- One of BEAST's own calibrations, of which the operator knows nothing. -->
      <distribution spec="MRCAPrior" tree="@tree">
        <taxonset id="pair" spec="TaxonSet"><taxon id="Galor" spec="Taxon"/><taxon id="Lumia" spec="Taxon"/></taxonset>
        <distr spec="beast.base.inference.distribution.Normal" mean="35" sigma="8"/>
      </distribution>
      <distribution id="likelihood" spec="TreeLikelihood" data="@gene" tree="@tree">
        <siteModel spec="SiteModel"><substModel spec="JukesCantor"/></siteModel>
        <branchRateModel spec="StrictClockModel" clock.rate="0.002"/>
      </distribution>
    </distribution>

    <operator spec="SubtreeRedraw" prior="@prior" weight="3"/>
    <operator spec="beast.base.evolution.operator.Uniform" tree="@tree" weight="10"/>
    <operator spec="ScaleOperator" tree="@tree" rootOnly="true" scaleFactor="0.7" weight="3"/>
    <operator spec="Exchange" tree="@tree" isNarrow="true" weight="4"/>
    <operator spec="WilsonBalding" tree="@tree" weight="2"/>
    <operator spec="ScaleOperator" parameter="@birth" scaleFactor="0.5" weight="2"/>

    <logger fileName="sequences.log" logEvery="50">
      <log idref="likelihood"/>
      <log idref="birth"/>
      <log spec="MRCAPrior" tree="@tree" taxonset="@pair"/>
      <log spec="TreeStatLogger" tree="@tree"/>
    </logger>
    <logger fileName="sequences.trees" logEvery="50" mode="tree"><log idref="tree"/></logger>
  </run>
</beast>
