<!-- An analysis with only BEAST's own model and operators, and one line of ours: the last operator. -->
<beast version="2.7" namespace="beast.base.core:beast.base.inference:beast.base.inference.parameter:beast.base.inference.operator:beast.base.evolution.alignment:beast.base.evolution.tree:beast.base.evolution.operator:beast.base.evolution.likelihood:beast.base.evolution.sitemodel:beast.base.evolution.substitutionmodel:beast.base.evolution.branchratemodel:beast.base.inference.distribution:beast.base.evolution.speciation">
  <data id="gene">
    <sequence taxon="Alvia" value="CACCGTTTAACGTTGGGAACTGAAGAAGTAAATGCAAATAGGCCAGGTGTGGATGTCCAGTTAACATCAA"/>
    <sequence taxon="Brona" value="CACCGTTTTACGTTCAGAACTGAAGAAGTACATGAGAAAAGGCCAGGTGTGGATGTCCAGTTAACATCAA"/>
    <sequence taxon="Cerix" value="CACCGTTTTACGTTCAGAACTGAAGAAGTACATCCAAAAAGGCCAGGTGTGGATGTCCAGTTAACATCAA"/>
    <sequence taxon="Dolma" value="CACCGTTTTACGTTCAGAACTGAAGAAGTACATCCAAAAAGGCCAGGTGTGGATGTCCAGTTAAAATCAA"/>
    <sequence taxon="Galor" value="CACCGTTTAACGTTGGGAACTGAAGAAGTAGATCCAAAGCGACCAGGTGTGAATGTCCAGTTAACATCTA"/>
    <sequence taxon="Lumia" value="CACCGTTAAACGTTCGGAACTGAAGAAGTACATCCAAAGTGGCCAGGTGTGGATGTCTAGTTAACGTCAA"/>
  </data>

  <run spec="MCMC" chainLength="400000">
    <state>
      <stateNode id="tree" spec="TreeParser" IsLabelledNewick="true"
                 newick="((Alvia:45,(Brona:14,(Cerix:7,Dolma:7):7):31):15,(Galor:35,Lumia:35):25);">
        <taxonset spec="TaxonSet" alignment="@gene"/>
      </stateNode>
      <stateNode id="birth" spec="RealParameter" value="0.03" lower="0"/>
      <stateNode id="mean" spec="RealParameter" value="0.002" lower="0"/>
      <stateNode id="sd" spec="RealParameter" value="0.4" lower="0"/>
      <stateNode id="rates" spec="RealParameter" value="1" dimension="10" lower="0"/>
    </state>

    <distribution id="posterior" spec="CompoundDistribution">
      <distribution id="treePrior" spec="YuleModel" tree="@tree" birthDiffRate="@birth"/>
      <distribution id="calibration" spec="MRCAPrior" tree="@tree">
        <taxonset id="pair" spec="TaxonSet"><taxon id="Brona" spec="Taxon"/><taxon id="Dolma" spec="Taxon"/></taxonset>
        <distr spec="LogNormalDistributionModel" M="1" S="0.5" offset="11"/>
      </distribution>
      <distribution spec="Prior" x="@birth"><distr spec="LogNormalDistributionModel" M="-3.5" S="0.5"/></distribution>
      <distribution spec="Prior" x="@mean"><distr spec="Gamma" alpha="2" beta="0.001"/></distribution>
      <distribution spec="Prior" x="@sd"><distr spec="Gamma" alpha="5" beta="0.1"/></distribution>
      <distribution spec="Prior" x="@rates">
        <distr id="law" spec="LogNormalDistributionModel" M="1" S="@sd" meanInRealSpace="true"/>
      </distribution>
      <distribution id="likelihood" spec="TreeLikelihood" data="@gene" tree="@tree">
        <siteModel spec="SiteModel"><substModel spec="JukesCantor"/></siteModel>
        <branchRateModel id="clock" spec="UCRelaxedClockModel" tree="@tree" clock.rate="@mean" rates="@rates" distr="@law"/>
      </distribution>
    </distribution>

    <operator spec="Exchange" tree="@tree" isNarrow="true" weight="4"/>
    <operator spec="WilsonBalding" tree="@tree" weight="2"/>
    <operator spec="beast.base.evolution.operator.Uniform" tree="@tree" weight="10"/>
    <operator spec="ScaleOperator" tree="@tree" rootOnly="true" scaleFactor="0.7" weight="3"/>
    <operator spec="UpDownOperator" up="@mean" down="@tree" scaleFactor="0.8" weight="3"/>
    <operator spec="ScaleOperator" parameter="@birth" scaleFactor="0.5" weight="2"/>
    <operator spec="ScaleOperator" parameter="@mean" scaleFactor="0.5" weight="3"/>
    <operator spec="ScaleOperator" parameter="@sd" scaleFactor="0.5" weight="3"/>
    <operator spec="ScaleOperator" parameter="@rates" scaleFactor="0.5" weight="15"/>
    <operator spec="stemcrown.beast.JointDraw" tree="@tree" weight="100"/>

    <logger fileName="relaxed.log" logEvery="100">
      <log idref="likelihood"/>
      <log idref="birth"/>
      <log idref="mean"/>
      <log idref="sd"/>
      <log idref="calibration"/>
      <log spec="TreeStatLogger" tree="@tree"/>
    </logger>
  </run>
</beast>
